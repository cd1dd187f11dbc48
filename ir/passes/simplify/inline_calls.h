#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Replaces every call by the body of its function.
void inline_calls(Module& module);

/// Only the calls of functions that are marked `is_inline`.
void inline_marked_calls(Module& module);

}  // namespace pyker::ir
