#include "runtime/opencl/user_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/library_work.h"
#include "runtime/opencl/program.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"

namespace pyker::runtime {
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

UserProgram::UserProgram(const Device& device, const std::string& source, const std::string& options)
    : device_(device) {
  const Queue& queue = Queue::of(device);
  const Stopwatch stopwatch;
  Build build;
  {
    const BlockingSection section;
    // Only a build from source is sure to keep the parameters' types, so the driver's cache must serve.
    build = build_source(queue, source, "-cl-kernel-arg-info " + options);
  }
  program_ = std::move(build.program);
  log_ = std::move(build.log);
  is_built_ = build.status == CL_SUCCESS;
  // NVIDIA's driver has no status of its own for this.
  if (build.status == CL_INVALID_BUILD_OPTIONS || log_.starts_with("Error in processing command line"))
    throw std::invalid_argument(
        fmt::format("{} does not take the options '{}'. {}", device.name, options, log_));
  if (!is_built_) return;
  count(stats.compiles);
  stopwatch.report(Activity::Build, "Program", device, 0);
  std::istringstream names(query_text(cl().GetProgramInfo, program_.get(), CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(names, name, ';');) add_kernel(name);
}

void UserProgram::add_kernel(const std::string& name) {
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> handle(cl().CreateKernel(program_.get(), name.c_str(), &status));
  check(status, "find the kernel " + name);
  const auto id = static_cast<cl_device_id>(device_.opencl_id);
  const auto query = cl().GetKernelWorkGroupInfo;
  Kernel& kernel = kernels_[name];
  const auto count = query_value<cl_uint>(cl().GetKernelInfo, handle.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index)
    kernel.parameters.push_back(describe_parameter(handle.get(), index));
  kernel.group_shape =
      query_value<std::array<std::size_t, 3>>(query, handle.get(), id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  kernel.local_bytes =
      static_cast<std::int64_t>(query_value<cl_ulong>(query, handle.get(), id, CL_KERNEL_LOCAL_MEM_SIZE));
  const auto most = query_value<std::size_t>(query, handle.get(), id, CL_KERNEL_WORK_GROUP_SIZE);
  kernel.function = std::make_unique<KernelFunction>(std::move(handle), count, most);
}

std::vector<std::string> UserProgram::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(kernels_.size());
  for (const auto& [name, kernel] : kernels_) names.push_back(name);
  return names;
}

const std::vector<UserParameter>& UserProgram::parameters_of(const std::string& kernel) const {
  return kernels_.at(kernel).parameters;
}

void UserProgram::check_group(const std::string& name, std::span<const UserArgument> arguments,
                              WorkSizes& sizes) const {
  const Kernel& kernel = kernels_.at(name);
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
  const Kernel& kernel = kernels_.at(name);
  if (arguments.size() != kernel.parameters.size()) throw WrongType("the wrong number of arguments");
  check_group(name, arguments, sizes);
  if (sizes.global.has_zero()) return;
  std::vector<LibraryOperand> operands;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].array != nullptr)
      operands.push_back({arguments[index].array, true, !kernel.parameters[index].is_const});
  }
  run_library_work(device_, name, operands, [&](cl_command_queue queue, std::span<const cl_mem> buffers) {
    const KernelFunction& function = *kernel.function;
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
    const cl_int status = enqueue_range(queue, function.handle(), sizes);
    if (status != CL_SUCCESS) {
      check(status,
            fmt::format("launch {} with the global size {} on {}, where its groups may have {} work-items",
                        name, to_string(sizes.global), device_.name, function.max_group_size));
    }
    return 1;
  });
}

}  // namespace pyker::runtime
