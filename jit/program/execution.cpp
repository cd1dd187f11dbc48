#include "jit/program/execution.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/errors.h"
#include "runtime/native/backend.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"

namespace pyker::jit {
namespace {

using abi::HostCall;
using abi::SharedKernel;
using runtime::native::LongWork;

constexpr std::int64_t kFuel = 1 << 14;

std::int64_t parts_of(std::int64_t whole, std::int64_t part) { return (whole + part - 1) / part; }

/// Cuts one axis, and gives the number of groups. That of a reduction does not depend on the threads, so
/// neither does its result.
std::int64_t cut_into_groups(const SharedKernel& kernel, const std::int64_t* words, std::int64_t* slots,
                             std::int64_t threads) {
  constexpr std::int64_t kThreadsForReductions = 16;
  constexpr std::int64_t kWholeLines = 16;
  if (kernel.partials > 0) threads = kThreadsForReductions;
  const std::int64_t wanted =
      std::min({threads * kernel.groups_per_thread, SharedKernel::kMostGroups,
                words[SharedKernel::kWorkWord] / (SharedKernel::kLeastSharedWork / 4)});
  const std::int64_t* lengths = words + SharedKernel::kFirstLengthWord;
  const auto rank = static_cast<int>(kernel.chunk_slots.size());
  int cut = -1;
  for (int axis = 0; axis < rank && (cut < 0 || lengths[cut] < std::min(wanted, 4 * threads)); ++axis) {
    if (kernel.chunk_slots[axis] >= 0 && (cut < 0 || lengths[axis] > lengths[cut])) cut = axis;
  }
  if (cut < 0 || threads == 1 || wanted < 2 || lengths[cut] < 2) return 1;
  std::int64_t chunk = parts_of(lengths[cut], wanted);
  if (cut == rank - 1 && chunk >= kWholeLines) chunk = parts_of(chunk, kWholeLines) * kWholeLines;
  slots[kernel.chunk_slots[cut]] = chunk;
  return parts_of(lengths[cut], chunk);
}

bool uses_blas(const HostCall& call) {
  const std::string_view name =
      call.arguments.empty() ? std::string_view() : std::string_view(call.arguments[0].text);
  return name == "pyker.store_product" || name == "numpy.matmul" || name == "numpy.dot" ||
         name.starts_with("numpy.linalg.");
}

bool gives_handle(const abi::ValueForm& form) {
  using Form = abi::ValueForm::Kind;
  return form.kind == Form::Array || form.kind == Form::Object ||
         std::ranges::any_of(form.parts, gives_handle);
}

}  // namespace

Execution::Execution(Program& program, std::span<const runtime::Device* const> devices,
                     std::span<const runtime::LaunchArgument> arguments, abi::LaunchFacts facts)
    : abi::ProgramContext{{on_poll, kFuel}, on_invoke},
      device_(*devices.front()),
      devices_(devices),
      form_(program.built_for(device_)),
      name_(program.typed().module().name),
      facts_(std::move(facts)),
      arguments_(device_, program.typed().module().arguments, arguments) {}

void Execution::fail() {
  failure_ = std::current_exception();
  error_.site = -1;
}

std::int64_t Execution::on_poll(abi::NativeContext* context) noexcept {
  auto& execution = *static_cast<Execution*>(context);
  try {
    if (!execution.failure_) execution.work_.attend(LongWork::Clock::now());
  } catch (...) {
    execution.fail();
  }
  return execution.failure_ ? 0 : kFuel;
}

void Execution::on_invoke(abi::ProgramContext* context, std::int64_t number, std::int64_t* words,
                          abi::NativeKernel kernel) noexcept {
  auto& execution = *static_cast<Execution*>(context);
  try {
    execution.perform(number, words, kernel);
  } catch (...) {
    execution.fail();
  }
}

void Execution::perform(std::int64_t number, std::int64_t* words, abi::NativeKernel kernel) {
  const HostCall& call = form_.compiled.calls[number];
  if (call.shortcut != HostCall::Shortcut::None) {
    // It takes less time than a look at the clock, and the loop around it polls.
    work_.hold_lock();
    if (interpreter_->try_shortcut(call, words, heap_)) return;
  }
  const std::span<const Heap::Handle> live(words + call.last_words, std::max(call.live_handles, 0));
  if (call.kind == HostCall::Kind::Allocate) {
    words[0] = heap_.allocate(layout_for(call.result, {words, call.result.order.size()}), live);
    return;
  }
  if (call.kind == HostCall::Kind::Share)
    return share(*form_.shared[number], words, words + call.last_words, kernel);
  work_.attend(LongWork::Clock::now());
  work_.hold_lock();
  switch (call.kind) {
    case HostCall::Kind::Argument: words[0] = heap_.add_for_good(arguments_.array(call.index)); break;
    case HostCall::Kind::Launch: launch(call.index, words); break;
    case HostCall::Kind::Fetch: words[0] = fetch(heap_.at(words[0]).array, words[1]); break;
    default:
      if (call.live_handles >= 0 && gives_handle(call.result)) heap_.keep_only(live);
      interpreter_->call(call, words, heap_);
      if (uses_blas(call)) last_use_of_blas_ = LongWork::Clock::now();
      has_unread_checks_ =
          has_unread_checks_ || (call.kind == HostCall::Kind::Library && device_.runs_opencl);
  }
}

void Execution::share(Program::Shared& shared, std::int64_t* words, std::int64_t* slots,
                      abi::NativeKernel kernel) {
  runtime::native::Job job{.kernel = kernel, .work = &work_, .group_seconds = &shared.group_seconds};
  job.groups = words[SharedKernel::kGroupsWord] =
      cut_into_groups(shared.kernel, words, slots, device_.compute_units);
  // BLAS's threads spin on after a call. One of ours that shared a core with them would hold up a short job.
  constexpr std::chrono::milliseconds kSpinOfBlas{100};
  constexpr std::int64_t kShortWork = 1 << 23;
  const bool stays_alone = last_use_of_blas_ && words[SharedKernel::kWorkWord] < kShortWork &&
                           LongWork::Clock::now() - *last_use_of_blas_ < kSpinOfBlas;
  job.slots.assign(slots, slots + shared.kernel.slots);
  for (const int slot : shared.kernel.workspace_slots)
    job.workspaces.push_back({static_cast<std::size_t>(slot), slots[slot]});
  stays_alone ? runtime::native::Team(1).run(job) : runtime::native::run_at_once(device_, job);
}

const runtime::Array& Execution::array_for(Heap::Handle handle, abi::ArgumentType type) {
  const auto fits = [&](const runtime::Array& array) {
    return array.storage && array.layout.dtype == type.dtype && array.layout.rank() == type.rank;
  };
  if (const runtime::Array& array = heap_.at(handle).array; fits(array)) return array;
  const auto known = std::ranges::find_if(stand_ins_, fits);
  if (known != stand_ins_.end()) return *known;
  return stand_ins_.emplace_back(runtime::Array::allocate(device_, type.dtype, abi::Shape(type.rank, 1)));
}

void Execution::launch(int index, const std::int64_t* words) {
  TunedKernel& kernel = *form_.kernels[index];
  runtime::WorkSizes sizes;
  sizes.global.rank = form_.compiled.kernels[index].rank;
  std::copy_n(words, sizes.global.rank, sizes.global.values.begin());
  words += sizes.global.rank;
  if (const std::int64_t local_size = *words++) sizes.local = {1, {local_size}};
  if (sizes.global.has_zero()) return;
  SmallVector<runtime::LaunchArgument, 16> arguments;
  for (const abi::Argument& argument : kernel.signature().arguments) {
    const std::int64_t word = *words++;
    arguments.push_back(argument.type.is_array()
                            ? runtime::LaunchArgument{.array = &array_for(word, argument.type)}
                            : runtime::LaunchArgument{abi::Scalar::load(&word, argument.type.dtype)});
  }
  // Its groups may wait for each other, which another device might not allow.
  const bool stays = sizes.local.given() && device_.has_resident_groups;
  kernel.launch({arguments, sizes, stays ? devices_.first(1) : devices_, name_});
  has_unread_checks_ = has_unread_checks_ || form_.compiled.kernels[index].has_checks;
}

std::int64_t Execution::fetch(const runtime::Array& vector, std::int64_t index) {
  std::int64_t word = 0;
  const abi::Layout one{abi::DType::Int64};
  runtime::Array element{vector.storage, one};
  element.layout.offset = vector.layout.offset + index * vector.layout.strides[0];
  element.copy_to({.data = reinterpret_cast<std::byte*>(&word), .layout = one});
  return word;
}

void Execution::run_host_code() {
  Heap::Handle numbers = 0;
  if (form_.compiled.words > 0) {
    const runtime::Array vector =
        runtime::Array::allocate(device_, abi::DType::Int64, {form_.compiled.words});
    if (!device_.is_native()) vector.clear_storage();
    numbers = heap_.add_for_good(vector);
  }
  const std::int64_t error_address = reinterpret_cast<std::intptr_t>(&error_);
  for (const std::int64_t input : {heap_.null_address(), error_address, numbers})
    facts_.arguments.push_back({abi::Scalar::integer(input)});
  runtime::native::Job::Slots slots;
  for (const abi::Parameter& parameter : form_.compiled.entry_point.parameters) {
    const bool is_value = parameter.kind == abi::Parameter::Kind::Value;
    slots.push_back(is_value ? 0 : error_address);
    if (is_value) abi::evaluate(parameter.value, facts_).store(&slots.back());
  }
  const runtime::Stopwatch stopwatch;
  runtime::native::kernel_of (*form_.host_code)(slots.data(), this, 0, 1);
  work_.hold_lock();
  runtime::count(runtime::stats.launches);
  if (device_.is_native() && runtime::is_profiling())
    stopwatch.report(runtime::Activity::Kernel, name_, device_, 0);
}

void Execution::run(Interpreter& interpreter) {
  interpreter_ = &interpreter;
  run_host_code();
  try {
    // A kernel's error came before any of the host's.
    if (has_unread_checks_) runtime::raise_errors_of_this_thread();
    if (failure_) std::rethrow_exception(failure_);
    if (error_.site > 0) {
      const abi::ErrorSite& site = form_.compiled.entry_point.error_sites.at(error_.site - 1);
      throw runtime::KernelError(site.exception, abi::describe(site, error_));
    }
  } catch (...) {
    arguments_.write_back();
    throw;
  }
  arguments_.write_back();
  runtime::save_new_programs();
}

}  // namespace pyker::jit
