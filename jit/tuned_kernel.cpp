#include "jit/tuned_kernel.h"

#include <algorithm>

#include "codegen/opencl/quirks/table.h"
#include "compiler/kernel_races.h"
#include "runtime/launch/pass_settings.h"
#include "runtime/launch/tuner.h"

namespace pyker::jit {
namespace {

// For each device and rank. Beyond this, more builds would cost more than they save.
constexpr std::size_t kMaxTunedVariants = 16;

std::unique_ptr<runtime::Implementation> implementation_of(compiler::Variant variant) {
  auto made = std::make_unique<runtime::Implementation>();
  made->entry_point = std::make_shared<const abi::EntryPoint>(std::move(variant.entry_point));
  made->source = std::make_shared<const std::string>(std::move(variant.source));
  if (!variant.llvm_ir.empty())
    made->llvm_ir = std::make_shared<const std::string>(std::move(variant.llvm_ir));
  // Then it is the user's text that a driver would refuse.
  if (variant.has_externs) made->file = "the OpenCL C of @pk.extern";
  made->missed = std::move(variant.missed);
  made->decisions = std::move(variant.decisions);
  made->needless_doubles = std::move(variant.needless_doubles);
  return made;
}

}  // namespace

TunedKernel::TunedKernel(compiler::TypedKernel kernel, bool specialises)
    : kernel_(std::move(kernel)),
      specialises_(specialises),
      guard_(compiler::KernelRaces::concern(kernel_) ? std::make_unique<compiler::RaceGuard>(kernel_)
                                                     : nullptr) {}

TunedKernel::TunedKernel(ir::Module module, const frontend::Options& options, bool specialises)
    : TunedKernel({std::move(module), options, runtime::pass_settings()}, specialises) {}

TunedKernel::~TunedKernel() = default;

runtime::Launchable& TunedKernel::form_for(const abi::LaunchFacts& facts) {
  if (!guard_ || std::ranges::count(facts.global_size, 0) > 0) return *this;
  const std::set<int>& shared = guard_->shared_buffers(facts);
  if (shared.empty()) return *this;
  const std::lock_guard lock(forms_mutex_);
  std::unique_ptr<TunedKernel>& form = forms_[shared];
  if (!form) form = std::make_unique<TunedKernel>(guard_->races().with_atomic_updates(shared));
  return *form;
}

runtime::Implementation& TunedKernel::choose(Implementations& known, const runtime::Device& device,
                                             const abi::LaunchFacts& facts) {
  runtime::Implementation* usable = nullptr;
  for (const auto& candidate : known) {
    if (!runtime::all_hold(candidate->entry_point->guards, facts)) continue;
    const auto holds = [&](const abi::Formula& wish) { return abi::evaluate(wish, facts).is_true(); };
    const bool is_last_resort = known.size() > kMaxTunedVariants && candidate == known.back();
    if (!is_last_resort && std::ranges::none_of(candidate->missed, holds)) return *candidate;
    if (usable == nullptr) usable = candidate.get();
  }
  const bool has_room = specialises_ && known.size() < kMaxTunedVariants;
  if (!has_room && usable != nullptr) return *usable;

  const bool ignores_driver = kernel_.settings().ignores_driver && device.runs_opencl;
  ir::Target target =
      codegen::target_for(runtime::target_for(device), ignores_driver ? abi::Driver::Unknown : device.vendor);
  target.has_exact_division = device.has_exact_division;
  compiler::Variant variant =
      has_room ? kernel_.tune(target, facts) : kernel_.tune_for_any_launch(target, facts.rank);
  std::vector<int> other_widths = std::move(variant.other_widths);
  auto added = implementation_of(std::move(variant));
  if (runtime::Tuner::is_on() && has_room && !other_widths.empty()) {
    added->tuner = std::make_shared<runtime::Tuner>(
        *added, std::move(other_widths), [this, target](int width, const abi::LaunchFacts& sample) {
          return implementation_of(kernel_.tune(target, sample, width));
        });
  }
  return *known.emplace_back(std::move(added));
}

}  // namespace pyker::jit
