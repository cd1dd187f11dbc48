#include "runtime/opencl/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "runtime/errors.h"

namespace pyker::runtime::opencl {
namespace {

/// "file:line" for each line of the source, from 1. Empty before the first directive.
std::vector<std::string> places_in(const std::string& source) {
  constexpr std::string_view kDirective = "#line ";
  std::vector<std::string> places(1);
  std::istringstream lines(source);
  std::string file;
  long number = 0;
  for (std::string line; std::getline(lines, line);) {
    places.push_back(file.empty() ? "" : fmt::format("{}:{}", file, number++));
    const std::size_t quote = line.find('"');
    if (!line.starts_with(kDirective) || quote == line.rfind('"')) continue;
    number = std::strtol(line.c_str() + kDirective.size(), nullptr, 10);
    file = line.substr(quote + 1, line.rfind('"') - quote - 1);
  }
  return places;
}

}  // namespace

void OpenCLProgram::build(const std::string& options) {
  // Some drivers print warnings on the process's standard error.
  status = cl().BuildProgram(handle.get(), 1, &device, ("-w " + options).c_str(), nullptr, nullptr);
  log = status == CL_SUCCESS
            ? ""
            : query_text(cl().GetProgramBuildInfo, handle.get(), device, CL_PROGRAM_BUILD_LOG);
}

std::unique_ptr<OpenCLProgram> OpenCLProgram::from_source(const OpenCLBackend& backend,
                                                          const std::string& source,
                                                          const std::string& options) {
  auto program = std::make_unique<OpenCLProgram>(backend.device_id());
  const char* text = source.c_str();
  for (int attempts = backend.device().quirks.fails_concurrent_builds ? 3 : 1; attempts > 0; --attempts) {
    program->handle.reset(
        cl().CreateProgramWithSource(backend.context(), 1, &text, nullptr, &program->status));
    check(program->status, "create a program");
    program->build(options);
    if (program->status == CL_SUCCESS || program->log.find("error") != std::string::npos) break;
  }
  if (is_out_of_memory(program->status)) check(program->status, "build a program");
  return program;
}

std::unique_ptr<CompiledProgram> OpenCLBackend::load(const std::string& binary, const std::string& options) {
  auto program = std::make_unique<OpenCLProgram>(device_id());
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  program->handle.reset(
      cl().CreateProgramWithBinary(context_, 1, &program->device, &size, &bytes, nullptr, &program->status));
  if (program->status == CL_SUCCESS) program->build(options);
  return program->status == CL_SUCCESS ? std::move(program) : nullptr;
}

std::unique_ptr<KernelFunction> OpenCLProgram::function(const abi::EntryPoint& entry_point,
                                                        const std::string& origin) const {
  auto kernel = std::make_unique<OpenCLKernel>(*this, entry_point.name, origin);
  if (kernel->parameter_count() == entry_point.parameters.size()) return kernel;
  throw DeviceError(fmt::format("the kernel {} in {} has {} parameters, but {} were expected",
                                entry_point.name, origin, kernel->parameter_count(),
                                entry_point.parameters.size()));
}

// In an adopted context of several devices the first query fails, so there is none.
std::string OpenCLProgram::binary() const {
  std::string bytes(query_value<std::size_t>(cl().GetProgramInfo, handle.get(), CL_PROGRAM_BINARY_SIZES),
                    '\0');
  char* target = bytes.data();
  if (bytes.empty() ||
      cl().GetProgramInfo(handle.get(), CL_PROGRAM_BINARIES, sizeof target, &target, nullptr) != CL_SUCCESS)
    return "";
  return bytes;
}

OpenCLKernel::OpenCLKernel(const OpenCLProgram& program, const std::string& name, const std::string& origin) {
  cl_int status = CL_SUCCESS;
  handle_.reset(cl().CreateKernel(program.handle.get(), name.c_str(), &status));
  check(status, fmt::format("find the kernel {} in {}", name, origin));
  arguments_.resize(query_value<cl_uint>(cl().GetKernelInfo, handle(), CL_KERNEL_NUM_ARGS));
  const auto limit = query_value<std::size_t>(cl().GetKernelWorkGroupInfo, handle(), program.device,
                                              CL_KERNEL_WORK_GROUP_SIZE);
  max_group_size = std::max<std::int64_t>(static_cast<std::int64_t>(limit), 1);
}

cl_int OpenCLKernel::set_value(cl_uint index, std::size_t bytes, const void* value,
                               std::uint64_t releases) const {
  Argument wanted{bytes, 0, releases};
  const bool is_kept = bytes <= sizeof wanted.bits || value == nullptr;
  if (is_kept && value != nullptr) std::memcpy(&wanted.bits, value, bytes);
  if (is_kept && arguments_[index] == wanted && bytes > 0) return CL_SUCCESS;
  const cl_int status = cl().SetKernelArg(handle(), index, bytes, value);
  arguments_[index] = is_kept && status == CL_SUCCESS ? wanted : Argument{};
  return status;
}

cl_int OpenCLKernel::enqueue(cl_command_queue queue, const WorkSizes& range) const {
  std::array<std::size_t, abi::kMaxLaunchRank> global{}, local{}, offset{};
  std::ranges::copy(range.global.values, global.begin());
  std::ranges::copy(range.local.values, local.begin());
  std::ranges::copy(range.offset.values, offset.begin());
  return cl().EnqueueNDRangeKernel(queue, handle(), range.global.rank,
                                   range.offset.given() ? offset.data() : nullptr, global.data(),
                                   range.local.given() ? local.data() : nullptr, 0, nullptr, nullptr);
}

std::string with_lines_as_directed(const std::string& log, const std::string& source) {
  constexpr std::string_view kUnnamed = "<kernel>:";
  const std::vector<std::string> places = places_in(source);
  std::istringstream lines(log);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    char* rest = nullptr;
    const std::size_t number =
        line.starts_with(kUnnamed) ? std::strtoul(line.c_str() + kUnnamed.size(), &rest, 10) : 0;
    const bool is_known = rest != nullptr && number < places.size() && !places[number].empty();
    result += (result.empty() ? "" : "\n") + (is_known ? places[number] + rest : line);
  }
  return result;
}

}  // namespace pyker::runtime::opencl
