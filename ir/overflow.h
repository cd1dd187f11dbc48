// The conditions under which an operation on 64-bit integers gives its exact result.
#pragma once

#include "ir/expr.h"

namespace pyker::ir {

/// Whether the unbounded `node` fits in its type when it has these operands.
Expr result_fits(const Expr& node, const std::vector<Expr>& operands);

Expr is_power_of_two(const Expr& value);

}  // namespace pyker::ir
