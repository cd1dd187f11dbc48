// What each kind of reduction does with its values, and how they are stored.
//
// A module with reductions leaves one partial result for each part of its launch in the int64 array
// Module::partials. Column `p` is part `p`'s; the values of all reductions follow each other from row 1 on, a
// float as its bits; and [0, 0] is the number of parts.
//
// A Fold of two values is a wide sum: the uint64 and the int64 halves of a 128-bit integer.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

/// The number that changes nothing.
Expr identity_of(AtomicOp op, DType type);
/// The result of an operation that commutes.
Expr combined(AtomicOp op, const Expr& first, const Expr& second);

std::vector<Expr> identity_of(const Reduction& reduction);
std::vector<Expr> combined(const Reduction& reduction, const std::vector<Expr>& first,
                           const std::vector<Expr>& second);

/// A number as an int64 from which it can be had back.
Expr to_word(const Expr& number);
Expr from_word(const Expr& word, DType type);

/// The rows of the module's array of partial results.
int rows_of_partials(const Module& module);
Expr partial_result(const Module& module, int row, const Expr& part);

/// The kernel that takes such an array, and leaves one part in a second. It has a work-item for each column.
Module combining_kernel(const std::vector<Reduction>& reductions);

}  // namespace pyker::ir
