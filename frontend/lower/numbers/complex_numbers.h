// Complex numbers, as pairs of floats. Division, powers and functions are in the prelude.
#pragma once

#include "frontend/lower/code_builder.h"
#include "frontend/syntax/tree.h"

namespace pyker::frontend {

/// A real or complex number as the complex type `type`.
Value to_complex(Code& code, const Value& scalar, NumberType type);

/// An arithmetic operator, `==` or `!=`, on two scalars of which at least one is complex.
Value complex_operation(Code& code, syntax::Operator op, const Value& left, const Value& right);

Value conjugate(const Value& complex);

}  // namespace pyker::frontend
