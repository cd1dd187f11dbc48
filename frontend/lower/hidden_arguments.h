// A number from outside is a constant at first, and a hidden argument once it has changed. The answer must
// not depend on which it is, so wherever a constant is treated in its own way, the code is specialised on
// just as much of the hidden argument's value as that takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/lower/code_builder.h"
#include "frontend/syntax/tree.h"

namespace pyker::frontend {

/// A constant, if the expression reads nothing but such hidden arguments. Else the expression itself.
Expr specialised(const Code& code, const Expr& expr);

/// The same for the test of a branch: see Environment::specialise_test.
Expr specialised_test(const Code& code, const Expr& test);

/// The constant for a right operand of `op`, if one with its present value is treated in its own way.
std::optional<Value> specialised_operand(const Code& code, syntax::Operator op, const Value& operand);

/// Arithmetic on constants goes beyond 64 bits, and beyond what other checks allow. Where that on such hidden
/// arguments would, these two throw a LimitError, and the caller starts again with constants.
void require_fitting_result(const Code& code, syntax::Operator op, const Value& left, const Value& right);
void require_passing_checks(const Code& code, const ir::Block& block);

}  // namespace pyker::frontend
