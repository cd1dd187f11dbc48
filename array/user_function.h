// Calls of a user's function on each element. It may print, raise and read globals, so a call is never lazy;
// but its lazy operands are fused into it. No array is empty. A result of false leaves the work to the host.
#pragma once

#include <vector>

#include "array/fused_launch.h"

namespace pyker::array {

/// The `targets` take the results of `call`, and have its shape. Operands are read as they were before.
bool store_results(UserFunction& function, Expression call, std::vector<Array> targets);

/// Folds from the left, in C order, the axes that are not `kept`. Runs of `longest_run` are folded first, and
/// then their totals; `start`, unless it is null, goes before the last of those. `out` is contiguous.
bool fold_in_order(UserFunction& function, const Expression& source, const runtime::Axes& kept,
                   std::int64_t longest_run, const Operand* start, const Array& out);

}  // namespace pyker::array
