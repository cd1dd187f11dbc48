// Runs one entry point on one device.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "abi/launch.h"
#include "runtime/array.h"
#include "runtime/program.h"
#include "runtime/work_sizes.h"

namespace pyker::runtime {

class Staging;
class Stopwatch;

/// A scalar, unless one of the pointers is set.
struct LaunchArgument {
  abi::Scalar scalar;
  const Array* array = nullptr;
  const HostArray* host_array = nullptr;
};

class Launch {
 public:
  /// Plans the launch, with no copy and no use of the device, which may be the host. The arguments have the
  /// signature's types, the sizes have been checked, and all outlive the Launch.
  Launch(const Device& device, const abi::Signature& signature, std::span<const LaunchArgument> arguments,
         const WorkSizes& sizes);
  ~Launch();

  const abi::LaunchFacts& facts() const { return facts_; }

  /// What `run` enqueues, if the kernel allows groups of `max_group_size`.
  WorkSizes range(const abi::EntryPoint& entry_point, std::int64_t max_group_size);

  /// Returns at once if all arrays are device arrays, unless it may raise and writes none of them.
  /// Otherwise it waits, and raises the kernel's error.
  /// `when_committed` is called once all memory is in hand. A DeviceUnable means that nothing has started.
  void run(const KernelFunction& function, const std::shared_ptr<const abi::EntryPoint>& entry_point,
           const std::function<void()>& when_committed = {});

  /// Makes `run` wait before and after the kernel, and measure it.
  void time_kernel() { is_timed_ = true; }
  double kernel_seconds() const { return kernel_seconds_; }

 private:
  struct Memory;

  /// Brings all that the kernel uses to the device.
  void commit(Backend& backend, const abi::EntryPoint& entry_point, Memory& memory);
  void start(Backend& backend, const KernelFunction& function,
             const std::shared_ptr<const abi::EntryPoint>& entry_point, const WorkSizes& sizes,
             Memory& memory);
  void wait_until_idle(Backend& backend, Memory& memory) const;
  /// Null unless that argument is an array in a device's own memory.
  const Array* device_array(std::size_t index) const;
  void wait(Backend& backend) const;
  void wait_and_report(const Stopwatch& stopwatch, Backend& backend, const std::string& name);
  void finish(Backend& backend, PendingErrors* errors_of_this_call);
  Buffer allocate_scratch(Backend& backend, const abi::Parameter& parameter) const;

  const Device& device_;
  const abi::Signature& signature_;
  std::span<const LaunchArgument> arguments_;
  const WorkSizes& sizes_;
  /// Given only if the kernel keeps its work sizes.
  Extents local_size_;
  abi::LaunchFacts facts_;
  /// Null if no array is in host memory.
  std::shared_ptr<Staging> staging_;
  /// The arguments that `staging_` handles, in its order.
  SmallVector<std::size_t, 8> staged_;
  /// Another library shares one of the device arrays.
  bool is_shared_ = false;
  bool is_timed_ = false;
  double kernel_seconds_ = 0;
};

/// Where the calling thread last started a kernel; null if it has not.
const Device* last_launch_device();

/// Waits for all started work, and raises the errors of the calling thread's launches.
void synchronize();

/// Waits at exit for work in flight, unless a wait for it was interrupted, and prints
/// the errors that nobody has seen. If there are any it gives false, and `exit` will give a failing status.
bool shut_down();

}  // namespace pyker::runtime
