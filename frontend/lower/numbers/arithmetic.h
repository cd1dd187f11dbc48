// Python's operators on real numbers, with CPython's and NumPy's results and errors.
#pragma once

#include "frontend/lower/code_builder.h"
#include "frontend/syntax/tree.h"

namespace pyker::frontend {

/// Unary +, - and ~.
Number unary_arithmetic(Code& code, syntax::Operator op, Number number);

Number arithmetic(Code& code, syntax::Operator written, const Number& left, const Number& right);

Number compare_numbers(Code& code, syntax::Operator op, const Number& first, const Number& second);

}  // namespace pyker::frontend
