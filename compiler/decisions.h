// What the passes have made of a kernel, in sentences for `explain`.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace pyker::compiler {

/// Describes a tuned module that is not scheduled yet.
std::vector<std::string> describe_tuning(const ir::Module& module);

/// The lines that do float64 arithmetic on the device, if no array in the kernel has that type.
std::string describe_doubles(const ir::Module& module);

}  // namespace pyker::compiler
