// OpenCL C programs: built once for each device, kept in memory while they are used, and kept on disk.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "abi/launch.h"
#include "runtime/device.h"
#include "runtime/opencl/api.h"

namespace pyker::runtime {

/// A built kernel function.
class KernelFunction {
 public:
  KernelFunction(Owned<cl_kernel> handle, std::size_t parameters, std::int64_t max_group_size)
      : max_group_size(max_group_size), handle_(std::move(handle)), arguments_(parameters) {}

  cl_kernel handle() const { return handle_.get(); }

  /// As clSetKernelArg, but the driver is not told what it knows. Call these only inside Queue::submit.
  cl_int set_value(cl_uint index, std::size_t bytes, const void* value) const;
  cl_int set_buffer(cl_uint index, cl_mem buffer) const;

  /// The largest work-group that the driver promises to run it with.
  const std::int64_t max_group_size;

 private:
  struct Argument {
    std::size_t bytes = 0;
    std::uint64_t bits = 0;
    /// For a buffer: how many had been released by then. A new one may have an old one's handle.
    std::uint64_t releases = 0;

    bool operator==(const Argument&) const = default;
  };

  cl_int set(cl_uint index, std::size_t bytes, const void* value, std::uint64_t releases) const;

  Owned<cl_kernel> handle_;
  mutable std::vector<Argument> arguments_;
};

/// Builds `source` unless it is in memory or on disk already; throws DeviceError if the driver refuses it.
/// `file` is where the user keeps the source; it is empty for one that pyker has just generated.
/// Once nobody holds a program's functions, a later build or wait frees it.
std::shared_ptr<const KernelFunction> load_kernel(const Device& device, std::string_view source,
                                                  const abi::EntryPoint& entry_point,
                                                  const std::string& file);

/// Writes to the disk cache the new programs of each idle device. This is put off until they have run,
/// because PoCL compiles for a work-group size at the first launch, and its binary holds only what it has
/// compiled by then. It then frees the programs that are no longer used.
void save_new_programs();

}  // namespace pyker::runtime
