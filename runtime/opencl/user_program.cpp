#include "runtime/opencl/user_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/library_work.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"

namespace pyker::runtime::opencl {
namespace {

UserParameter describe_parameter(cl_kernel kernel, cl_uint index) {
  const auto space =
      query_value<cl_uint>(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto qualifiers =
      query_value<cl_bitfield>(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {query_text(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME),
          query_text(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
          space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global"
          : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
          : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local"
                                                    : "private",
          space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0};
}

}  // namespace

UserKernel::UserKernel(const OpenCLProgram& program, const std::string& name)
    : function(program, name, "the program") {
  cl_kernel handle = function.handle();
  for (cl_uint index = 0; index < function.parameter_count(); ++index)
    parameters.push_back(describe_parameter(handle, index));
  const auto query = cl().GetKernelWorkGroupInfo;
  group_shape =
      query_value<decltype(group_shape)>(query, handle, program.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  local_bytes = query_value<std::int64_t>(query, handle, program.device, CL_KERNEL_LOCAL_MEM_SIZE);
}

UserProgram::UserProgram(const Device& device, const std::string& source, const std::string& options)
    : device_(device) {
  const OpenCLBackend& backend = OpenCLBackend::of(device);
  const Stopwatch stopwatch;
  {
    const BlockingSection section;
    // Only a build from source is sure to keep the parameters' types, so the driver's cache must serve.
    program_ = OpenCLProgram::from_source(backend, source, "-cl-kernel-arg-info " + options);
  }
  // NVIDIA's driver has no status of its own for this.
  if (program_->status == CL_INVALID_BUILD_OPTIONS || log().starts_with("Error in processing command line"))
    throw std::invalid_argument(
        fmt::format("{} does not take the options '{}'. {}", device.name, options, log()));
  if (!is_built()) return;
  count(stats.compiles);
  stopwatch.report(Activity::Build, "Program", device, 0);
  std::istringstream names(query_text(cl().GetProgramInfo, program_->handle.get(), CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(names, name, ';');) kernels_.try_emplace(name, *program_, name);
}

void UserProgram::check_group(const std::string& name, std::span<const UserArgument> arguments,
                              WorkSizes& sizes) const {
  const UserKernel& kernel = kernels_.at(name);
  if (!sizes.global.given()) throw WrongType(name + "() needs global_work_size=");
  if (kernel.group_shape[0] != 0) {
    Extents demanded{abi::kMaxLaunchRank};
    std::ranges::copy(kernel.group_shape, demanded.values.begin());
    if (!sizes.local.given()) sizes.local = {sizes.global.rank, demanded.values};
    for (int axis = 0; axis < demanded.rank; ++axis) {
      if (demanded.values[axis] == (axis < sizes.local.rank ? sizes.local.values[axis] : 1)) continue;
      throw std::invalid_argument(fmt::format("{}() demands groups of {}, not of {}", name,
                                              to_string(demanded), to_string(sizes.local)));
    }
  }
  check_work_sizes(sizes, true, name);
  if (!sizes.global.has_zero()) check_group_fits(sizes.local, device_, name);
  std::int64_t local_bytes = kernel.local_bytes;
  for (const UserArgument& argument : arguments) local_bytes += argument.local_bytes;
  if (local_bytes > device_.local_memory_bytes) {
    throw DeviceUnable(fmt::format("{}() needs {} bytes of local memory, and {} has {}", name, local_bytes,
                                   device_.name, device_.local_memory_bytes));
  }
}

void UserProgram::launch(const std::string& name, std::span<const UserArgument> arguments,
                         WorkSizes sizes) const {
  const UserKernel& kernel = kernels_.at(name);
  if (arguments.size() != kernel.parameters.size()) throw WrongType("the wrong number of arguments");
  check_group(name, arguments, sizes);
  if (sizes.global.has_zero()) return;
  std::vector<LibraryOperand> operands;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].array != nullptr)
      operands.push_back({arguments[index].array, true, !kernel.parameters[index].is_const});
  }
  run_library_work(
      device_, name, operands, [&](cl_command_queue queue, std::span<const BufferHandle> buffers) {
        const OpenCLKernel& function = kernel.function;
        auto buffer = buffers.begin();
        for (cl_uint index = 0; index < arguments.size(); ++index) {
          const auto& [array, bytes, local_bytes] = arguments[index];
          const cl_int status = !bytes.empty() ? function.set_value(index, bytes.size(), bytes.data())
                                : local_bytes > 0
                                    ? function.set_value(index, local_bytes, nullptr)
                                    : function.set_buffer(index, array != nullptr ? *buffer++ : nullptr);
          if (status != CL_SUCCESS)
            check(status, fmt::format("pass '{}' to {}", kernel.parameters[index].name, name));
        }
        const cl_int status = function.enqueue(queue, sizes);
        if (status != CL_SUCCESS) {
          check(
              status,
              fmt::format("launch {} with the global size {} on {}, where its groups may have {} work-items",
                          name, to_string(sizes.global), device_.name, function.max_group_size));
        }
        return 1;
      });
}

}  // namespace pyker::runtime::opencl
