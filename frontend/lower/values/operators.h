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

/// Stores the result of an operation, which messages call so, if NumPy would cast it to the array's type.
void store_in_place(Code& code, const Value& target, const Value& result, const std::string& operation);

}  // namespace pyker::frontend
