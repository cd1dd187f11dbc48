// Building OpenCL C with the driver.
#pragma once

#include <string>

#include "runtime/opencl/backend.h"

namespace pyker::runtime {

cl_int build_program(cl_program program, const Queue& queue, const std::string& options);

struct Build {
  Owned<cl_program> program;
  cl_int status = CL_SUCCESS;
  /// Only after a failure.
  std::string log;
};

/// Throws if memory runs out.
Build build_source(const Queue& queue, const std::string& source, const std::string& options);

/// NVIDIA's logs ignore `#line`. This gives their places as the directives in `source` ask.
std::string with_lines_as_directed(const std::string& log, const std::string& source);

}  // namespace pyker::runtime
