#include "jit/program/program.h"

#include <algorithm>
#include <bit>

#include "codegen/opencl/quirks/table.h"
#include "runtime/errors.h"
#include "runtime/native/backend.h"

namespace pyker::jit {
namespace {

ir::DeviceTraits traits_of(const runtime::Device& device) {
  constexpr std::uint64_t kLargestGroup = 256;
  ir::DeviceTraits traits{.has_watchdog = device.has_watchdog};
  if (runtime::target_for(device) != abi::Target::Gpu) return traits;
  traits.group_size = static_cast<std::int64_t>(
      std::min(std::bit_floor(static_cast<std::uint64_t>(device.max_group_size)), kLargestGroup));
  if (device.has_resident_groups) traits.resident_groups = std::min(device.compute_units, traits.group_size);
  return traits;
}

compiler::TypedKernel typed_kernel(const compiler::TypedProgram& program, ir::Module kernel) {
  frontend::Options options = program.options();
  // The program's passes have shown that.
  options.assumes_no_races = true;
  return {std::move(kernel), options, program.settings()};
}

}  // namespace

Program::Form& Program::form_for(const runtime::Device& device) {
  const auto traits = device.is_native() ? std::nullopt : std::optional(traits_of(device));
  const std::lock_guard lock(mutex_);
  if (const auto known = forms_.find(traits); known != forms_.end()) return known->second;
  Form form{traits ? typed_.for_device(*traits) : typed_.for_native()};
  form.shared.resize(form.compiled.calls.size());
  for (const auto& [call, kernel] : form.compiled.shared_kernels) {
    form.shared[call] = std::make_unique<Shared>();
    form.shared[call]->kernel = kernel;
  }
  for (ir::DeviceKernel& kernel : form.compiled.kernels)
    form.kernels.push_back(std::make_unique<TunedKernel>(typed_kernel(typed_, std::move(kernel.module))));
  form.calls_library =
      std::ranges::count(form.compiled.calls, abi::HostCall::Kind::Library, &abi::HostCall::kind) > 0;
  return forms_[traits] = std::move(form);
}

const Program::Form& Program::built_for(const runtime::Device& device) {
  Form& form = form_for(device);
  // The embedder's lock guards it.
  if (form.host_code) return form;
  const runtime::Device* native = runtime::native::device();
  if (native == nullptr)
    throw runtime::DeviceError("a whole function needs the native device for its host code");
  auto loaded = runtime::load_kernel(*native, form.compiled.llvm_ir, form.compiled.entry_point, "");
  if (!form.host_code) form.host_code = std::move(loaded);
  return form;
}

std::string Program::source_for(const runtime::Device& device) const {
  const ir::Target target = codegen::target_for(runtime::target_for(device),
                                                device.runs_opencl ? device.vendor : abi::Driver::Unknown);
  std::string source;
  for (ir::DeviceKernel& kernel : typed_.for_device(traits_of(device)).kernels)
    source +=
        typed_kernel(typed_, std::move(kernel.module)).tune_for_any_launch(target, kernel.rank).source + "\n";
  return source;
}

}  // namespace pyker::jit
