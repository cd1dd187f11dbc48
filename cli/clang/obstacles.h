// Which functions of OpenCL C pyker can call.
#pragma once

#include <string>

#include "cli/clang/declarations.h"

namespace pyker::cli {

/// Why the function cannot be imported; empty if it can.
std::string obstacle_to(const CFunction& function);

}  // namespace pyker::cli
