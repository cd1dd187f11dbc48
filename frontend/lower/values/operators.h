// Python's operators, on values of every kind.
#pragma once

#include "frontend/lower/code_builder.h"
#include "frontend/syntax/tree.h"

namespace pyker::frontend {

/// Unary +, - and ~.
Value unary_operation(Code& code, syntax::Operator op, const Value& operand);

Value binary_operation(Code& code, syntax::Operator op, const Value& left, const Value& right);

/// As `left op= right`. An array is updated in place, and returned.
Value augmented_operation(Code& code, syntax::Operator op, const Value& left, const Value& right);

Value comparison(Code& code, syntax::Operator op, const Value& left, const Value& right);

}  // namespace pyker::frontend
