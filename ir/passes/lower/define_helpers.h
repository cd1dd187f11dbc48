#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Adds a Function for each type on which the module calls a built-in that holds one of Python's rules, such
/// as `modulo`. Their operations are the processor's: a division truncates. So no other pass may follow.
void define_helpers(Module& module);

}  // namespace pyker::ir
