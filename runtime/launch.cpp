#include "runtime/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/errors.h"
#include "runtime/launch/gathered_records.h"
#include "runtime/launch/staging.h"
#include "runtime/launch/watchdog_split.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

thread_local const Device* last_launched_on = nullptr;

Extents evaluate_all(const std::vector<abi::Formula>& formulas, const abi::LaunchFacts& facts) {
  Extents extents;
  for (const abi::Formula& formula : formulas) {
    extents.values.at(extents.rank++) = abi::evaluate(formula, facts).as_integer();
  }
  return extents;
}

/// A second `exit` sets the status, and unlike `_Exit` it goes on with the other handlers and flushes files.
void fail_at_exit() {
#ifdef __GLIBC__
  // This handler is told the status, so a program's own code of failure stands.
  on_exit(
      [](int status, void* /*unused*/) {
        if (status == EXIT_SUCCESS) std::exit(EXIT_FAILURE);
      },
      nullptr);
#else
  std::atexit([] { std::exit(EXIT_FAILURE); });
#endif
}

}  // namespace

struct Launch::Memory {
  /// As `Backend::launch` takes them.
  SmallVector<BufferHandle, 16> buffers;
  SmallVector<Buffer, 8> held;
  std::vector<GatheredRecords> records;
  SmallVector<PendingErrors*, 8> inputs;
  SmallVector<PendingErrors*, 8> outputs;
  /// Only for a call that waits.
  std::optional<PendingErrors> errors_of_this_call;
  /// Some buffer is another device's memory.
  bool must_wait = false;

  void bring(const Array& array, std::size_t index, const Device& device) {
    buffers[index] = held.emplace_back(array.storage->bring_to(device, must_wait)).get();
  }
};

Launch::Launch(const Device& device, const abi::Signature& signature,
               std::span<const LaunchArgument> arguments, const WorkSizes& sizes)
    : device_(device), signature_(signature), arguments_(arguments), sizes_(sizes) {
  facts_.rank = sizes.global.rank;
  std::copy_n(sizes.global.values.begin(), sizes.global.rank, facts_.global_size.begin());
  std::copy_n(sizes.offset.values.begin(), sizes.offset.rank, facts_.global_offset.begin());
  if (signature.keeps_work_sizes && !sizes.global.has_zero()) {
    local_size_ = sizes.local.given() ? sizes.local : choose_local_size(sizes.global, device);
    std::copy_n(local_size_.values.begin(), local_size_.rank, facts_.local_size.begin());
  }
  facts_.compute_units = device.compute_units;
  facts_.max_group_size = device.max_group_size;
  facts_.arguments.resize(arguments.size());

  SmallVector<Staging::Request, 8> requests;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto& [scalar, array, host_array] = arguments[index];
    const abi::Argument* use = &signature.arguments[index];
    if (array != nullptr && array->is_read_only && use->written)
      throw std::invalid_argument(fmt::format("the kernel writes to '{}', which is read-only", use->name));
    if (host_array != nullptr) {
      requests.push_back({*host_array, use});
      staged_.push_back(index);
    } else if (array == nullptr) {
      facts_.arguments[index].scalar = scalar;
    } else if (const std::shared_ptr<std::byte> memory = array->storage->lent_memory()) {
      requests.push_back({{.data = memory.get(), .layout = array->layout, .owner = memory}, use});
      staged_.push_back(index);
    } else {
      facts_.arguments[index] = {.layout = &array->layout, .buffer = array->storage.get()};
    }
  }
  if (requests.empty()) return;
  staging_ = std::make_shared<Staging>(device, requests);
  for (std::size_t index = 0; index < staged_.size(); ++index) {
    facts_.arguments[staged_[index]] = {.layout = &staging_->layout(index),
                                        .buffer = staging_->identity(index)};
  }
}

Launch::~Launch() = default;

WorkSizes Launch::range(const abi::EntryPoint& entry_point, std::int64_t max_group_size) {
  if (entry_point.global_size.empty()) {
    return {sizes_.global, local_size_, sizes_.offset};
  }
  facts_.max_group_size = std::min({max_group_size, device_.max_group_size, device_.max_group_shape[0]});
  return {evaluate_all(entry_point.global_size, facts_), evaluate_all(entry_point.local_size, facts_), {}};
}

Buffer Launch::allocate_scratch(Backend& backend, const abi::Parameter& parameter) const {
  try {
    return backend.allocate(std::max<std::int64_t>(abi::evaluate(parameter.value, facts_).as_integer(), 1));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(
        fmt::format("each work-item needs its own array '{}', and {}. Launch fewer items at a time, or loop "
                    "over the elements instead",
                    parameter.name, error.what()));
  }
}

void Launch::commit(Backend& backend, const abi::EntryPoint& entry_point, Memory& memory) {
  const std::size_t count = arguments_.size();
  for (std::size_t index = 0; index < count; ++index) {
    const Array* array = arguments_[index].array;
    if (array != nullptr && signature_.arguments[index].written) array->storage->prepare_for_write();
  }
  memory.buffers.resize(count);
  for (std::size_t index = 0; index < count; ++index) {
    const Array* array = device_array(index);
    if (array == nullptr) continue;
    memory.bring(*array, index, device_);
    is_shared_ = array->storage->wait_for_external_users() || is_shared_;
    if (signature_.arguments[index].read) memory.inputs.push_back(&array->storage->errors());
    if (signature_.arguments[index].written) memory.outputs.push_back(&array->storage->errors());
  }
  if (staging_) {
    staging_->send(backend);
    for (std::size_t index = 0; index < staged_.size(); ++index)
      memory.buffers[staged_[index]] = staging_->buffer(index);
  }
  for (const abi::Parameter& parameter : entry_point.parameters) {
    if (parameter.kind == abi::Parameter::Kind::Scratch) {
      memory.buffers.push_back(memory.held.emplace_back(allocate_scratch(backend, parameter)).get());
    } else if (parameter.kind == abi::Parameter::Kind::Records) {
      memory.buffers.push_back(
          memory.records.emplace_back(backend, parameter, signature_, facts_, memory.buffers).buffer());
    }
  }
  memory.buffers.push_back(nullptr);
  // With no result to read, the error of a launch that only checks its arguments would never come.
  const bool only_checks = memory.outputs.empty() && !entry_point.error_sites.empty();
  if (staging_ || is_shared_ || memory.must_wait || only_checks)
    memory.outputs.push_back(&memory.errors_of_this_call.emplace());
}

void Launch::start(Backend& backend, const KernelFunction& function,
                   const std::shared_ptr<const abi::EntryPoint>& entry_point, const WorkSizes& sizes,
                   Memory& memory) {
  const auto launch = [&](BufferHandle error_slot) {
    memory.buffers.back() = error_slot;
    if (sizes.global.has_zero()) return;
    backend.launch(function, *entry_point, facts_, memory.buffers, sizes);
    count(stats.launches);
    last_launched_on = &device_;
  };
  if (!device_.is_native()) launch(WatchedLaunch(backend, entry_point, memory.inputs, memory.outputs).slot());
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    const Array* array = arguments_[index].array;
    if (array != nullptr && signature_.arguments[index].written) array->storage->record_write();
  }
  if (!device_.is_native()) return;
  // It runs here, so its writes are on record by the time that other threads may look.
  abi::ErrorRecord record;
  launch(&record);
  inherit_errors(memory.inputs, memory.outputs);
  note_outcome(record, entry_point, memory.outputs);
}

void Launch::wait_until_idle(Backend& backend, Memory& memory) const {
  wait(backend);
  // Another thread may have moved them meanwhile.
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    if (const Array* array = device_array(index)) memory.bring(*array, index, device_);
  }
}

void Launch::run(const KernelFunction& function, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                 const std::function<void()>& when_committed) {
  Backend& backend = backend_of(device_);
  Memory memory;
  commit(backend, *entry_point, memory);
  const WorkSizes whole = range(*entry_point, function.max_group_size);
  std::optional<WatchdogSplit> split = WatchdogSplit::plan(device_, *entry_point, facts_, whole);
  const bool is_timed = is_timed_ || is_profiling();
  if (split || is_timed) wait_until_idle(backend, memory);
  if (when_committed) when_committed();
  std::optional<Stopwatch> stopwatch;
  if (is_timed) stopwatch.emplace();
  start(backend, function, entry_point, split ? split->current() : whole, memory);
  try {
    while (split) {
      const Stopwatch since_start;
      wait_until_idle(backend, memory);
      split->advance(since_start.seconds());
      if (split->is_done()) break;
      start(backend, function, entry_point, split->current(), memory);
    }
    for (const GatheredRecords& records : memory.records) records.scatter();
    if (stopwatch) wait_and_report(*stopwatch, backend, entry_point->name);
    finish(backend, memory.errors_of_this_call ? &*memory.errors_of_this_call : nullptr);
  } catch (const DeviceUnable& error) {
    throw DeviceError(fmt::format("{}, after {} had started", error.what(), entry_point->name));
  } catch (...) {
    for (const Buffer& buffer : memory.held) {
      if (memory.must_wait) backend.keep_until_done(buffer);
    }
    throw;
  }
}

const Array* Launch::device_array(std::size_t index) const {
  return std::ranges::count(staged_, index) > 0 ? nullptr : arguments_[index].array;
}

void Launch::wait(Backend& backend) const {
  if (staging_) backend.keep_until_done(staging_);  // In case the wait is interrupted.
  backend.finish();
}

void Launch::wait_and_report(const Stopwatch& stopwatch, Backend& backend, const std::string& name) {
  wait(backend);
  kernel_seconds_ = stopwatch.seconds();
  std::int64_t bytes = 0;
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    const abi::Layout* layout = facts_.arguments[index].layout;
    if (layout == nullptr) continue;
    const abi::Argument& use = signature_.arguments[index];
    const int passes = static_cast<int>(use.read) + static_cast<int>(use.written);
    bytes += passes * std::min(layout->extent().length(), layout->size() * abi::size_of(layout->dtype));
  }
  stopwatch.report(Activity::Kernel, name, device_, bytes);
}

void Launch::finish(Backend& backend, PendingErrors* errors_of_this_call) {
  if (!staging_) {
    return errors_of_this_call != nullptr ? raise_pending(*errors_of_this_call, &backend) : backend.flush();
  }

  try {
    staging_->request_results(backend);
    raise_pending(*errors_of_this_call, &backend);
  } catch (const KernelError&) {
    // What was printed before the error is in one of the arrays.
    if (signature_.log.argument >= 0) staging_->receive(backend);
    throw;
  } catch (...) {
    backend.keep_until_done(staging_);
    throw;
  }
  staging_->receive(backend);
  save_new_programs();
}

const Device* last_launch_device() { return last_launched_on; }

void synchronize() {
  raise_errors_of_this_thread();
  save_new_programs();
}

bool shut_down() {
  if (!system::is_forked_child() &&
      std::ranges::any_of(registered_devices(), &Backend::has_interrupted_work, &Device::backend))
    return true;
  bool succeeded = true;
  try {
    for (const std::string& error : take_unseen_errors()) {
      std::fprintf(stderr, "pyker: a kernel failed, and its result was never read:\n%s\n", error.c_str());
      succeeded = false;
    }
    save_new_programs();
  } catch (const DeviceError& error) {
    std::fprintf(stderr, "pyker: at exit, %s\n", error.what());
    succeeded = false;
  }
  if (!succeeded) fail_at_exit();
  return succeeded;
}

}  // namespace pyker::runtime
