// Writes an expression into an array that exists, as one kernel where the operands allow it.
#pragma once

#include "array/expression.h"

namespace pyker::array {

/// Whether writing an element of `target` could change one of `input` that another index has still to read.
bool reads_elsewhere_in(const Operand& input, const Array& target);

/// `target[...] = expression`, which has the target's shape. It is as if all were read before any is written,
/// and lazy readers of the target keep their values.
void assign(const Array& target, const Expression& expression);

}  // namespace pyker::array
