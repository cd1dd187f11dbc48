// Prints lowered IR as LLVM IR, and describes how to launch it.
//
// The text names no processor, so a package may hold it. A maths function of scalars is the C library's. One
// of vectors is declared as `@pyker.NAME.vLANESfBITS`, for whoever compiles the text to define.
#pragma once

#include <string>

#include "abi/launch.h"
#include "codegen/float_rules.h"
#include "ir/module.h"

namespace pyker::codegen::native {

/// The module is tuned for a CPU and for launches of `entry.launch_rank`, so it has no barrier, and calls
/// only helpers. The text defines one abi::NativeKernel. `entry` gets the parameters, work sizes and error
/// sites.
std::string emit(ir::Module module, FloatRules rules, abi::EntryPoint& entry);

}  // namespace pyker::codegen::native
