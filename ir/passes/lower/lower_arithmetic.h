#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Leaves only operations that mean the same in C. The rest become calls to built-ins or helpers,
/// and arithmetic on 8 and 16 bits is done in 32. `native` picks the fast float32 functions.
void lower_arithmetic(Module& module, bool native);
Expr lower_arithmetic(const Expr& expr);

}  // namespace pyker::ir
