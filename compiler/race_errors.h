#pragma once

#include "ir/analysis/dependence/dependences.h"

namespace pyker::compiler {

/// Throws the frontend::CompileError that explains the race, and says how to rewrite the loop.
[[noreturn]] void refuse_race(const ir::Module& module, const ir::Race& race);

/// Likewise for a kernel.
[[noreturn]] void refuse_race_of_items(const ir::Module& module, const ir::Race& race);

}  // namespace pyker::compiler
