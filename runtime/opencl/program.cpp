#include "runtime/opencl/program.h"

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

namespace pyker::runtime {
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

cl_int build_program(cl_program program, const Queue& queue, const std::string& options) {
  cl_device_id id = queue.device_id();
  // Some drivers print warnings on the process's standard error.
  return cl().BuildProgram(program, 1, &id, ("-w " + options).c_str(), nullptr, nullptr);
}

Build build_source(const Queue& queue, const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  Build build;
  // PoCL may fail a build, with no reason, while another process is building the same source.
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts && build.log.find("error") == std::string::npos; ++attempt) {
    build.program.reset(cl().CreateProgramWithSource(queue.context(), 1, &text, nullptr, &build.status));
    check(build.status, "create a program");
    build.status = build_program(build.program.get(), queue, options);
    if (build.status == CL_SUCCESS) return {std::move(build.program)};
    build.log =
        query_text(cl().GetProgramBuildInfo, build.program.get(), queue.device_id(), CL_PROGRAM_BUILD_LOG);
  }
  if (is_out_of_memory(build.status)) check(build.status, "build a program");
  return build;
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

}  // namespace pyker::runtime
