// Works an expression out into memory, as one kernel.
#pragma once

#include <string>

#include "array/expression.h"

namespace pyker::array {

/// A new array with the dense `layout`. The caller holds an Evaluation.
Array compute(const Expression& expression, const Layout& layout);

/// `target[...] = expression`, which has the target's shape. It is as if all were read before any is written,
/// and pending readers of the target keep their values.
void assign(const Array& target, const Expression& expression);

/// What evaluating a pending array would do; empty for any other.
std::string explain(const Array& array);

}  // namespace pyker::array
