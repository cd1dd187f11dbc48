// Programs and kernels that an OpenCL driver has built.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/opencl/backend.h"

namespace pyker::runtime::opencl {

struct OpenCLProgram final : CompiledProgram {
  /// The result's `status` tells whether it built. Throws if memory runs out.
  static std::unique_ptr<OpenCLProgram> from_source(const OpenCLBackend& backend, const std::string& source,
                                                    const std::string& options);

  explicit OpenCLProgram(cl_device_id device) : device(device) {}
  void build(const std::string& options);

  std::unique_ptr<KernelFunction> function(const abi::EntryPoint& entry_point,
                                           const std::string& origin) const override;
  std::string binary() const override;

  cl_device_id device;
  Owned<cl_program> handle;
  cl_int status = CL_SUCCESS;
  /// Only after a failure.
  std::string log;
};

class OpenCLKernel final : public KernelFunction {
 public:
  /// Throws a DeviceError, which names `origin`, if there is no such kernel.
  OpenCLKernel(const OpenCLProgram& program, const std::string& name, const std::string& origin);

  cl_kernel handle() const { return handle_.get(); }
  std::size_t parameter_count() const { return arguments_.size(); }

  /// As clSetKernelArg, but the driver is not told what it knows. Call these three only inside `submit`.
  cl_int set_value(cl_uint index, std::size_t bytes, const void* value, std::uint64_t releases = 0) const;
  cl_int set_buffer(cl_uint index, BufferHandle buffer) const {
    return set_value(index, sizeof buffer, &buffer, buffers_released);
  }
  cl_int enqueue(cl_command_queue queue, const WorkSizes& range) const;

 private:
  struct Argument {
    std::size_t bytes = 0;
    std::uint64_t bits = 0;
    /// How many buffers had been released when one was set. A new one may have an old one's handle.
    std::uint64_t releases = 0;

    bool operator==(const Argument&) const = default;
  };

  Owned<cl_kernel> handle_;
  mutable std::vector<Argument> arguments_;
};

/// NVIDIA's logs ignore `#line`. This gives their places as the directives in `source` ask.
std::string with_lines_as_directed(const std::string& log, const std::string& source);

}  // namespace pyker::runtime::opencl
