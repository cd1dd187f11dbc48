// OpenCL C programs: built once for each device, and kept in memory and on disk.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "abi/launch.h"
#include "runtime/device.h"
#include "runtime/opencl.h"

namespace pyker::runtime {

/// A built kernel function. It lasts as long as the process. Set its arguments only inside Queue::submit.
struct KernelFunction {
  Owned<cl_kernel> handle;
  /// The largest work-group that the driver promises to run it with.
  std::int64_t max_group_size = 1;
};

/// Builds `source` unless it is in memory or on disk already; throws DeviceError if the driver refuses it.
/// `file` is where the user keeps the source; it is empty for one that pyker has just generated.
const KernelFunction& load_kernel(const Device& device, std::string_view source,
                                  const abi::EntryPoint& entry_point, const std::string& file);

/// Writes to the disk cache the new programs of each idle device. This is put off until they have run,
/// because PoCL compiles for a work-group size at the first launch, and its binary holds only what it has
/// compiled by then.
void save_new_programs();

}  // namespace pyker::runtime
