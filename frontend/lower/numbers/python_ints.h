// Python's own ints. One is held in an int64, or in a uint64 once a 64-bit mask or constant has met it.
// Either way an operation gives the exact result or raises OverflowError: see
// ir/passes/lower/check_overflow.h.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// Any operation on two Python ints or bools that gives an int.
Number int_arithmetic(Code& code, Op op, const Number& left, const Number& right);
/// Negate or Invert.
Number int_arithmetic(Code& code, Op op, const Number& operand);

/// The float64 that `/` gives.
Expr true_quotient(Code& code, const Number& dividend, const Number& divisor);

/// Python compares an int with a float by their exact values.
Expr compare_int_with_float(Code& code, Op op, const Number& integer, const Expr& real);

/// Raises OverflowError here if the int does not fit in its 64 bits, whatever becomes of it.
void require_exact(Code& code, const Expr& integer);

void check_divisor(Code& code, Op op, Expr& divisor);

/// A constant from 2**63 up to 2**64 as a uint64; any other number itself.
Number as_word(const Number& number);

}  // namespace pyker::frontend
