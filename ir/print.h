// The IR as text, for people and for the tests of passes. In a module, `!` after an operation marks it
// `plain` and `?` marks it `unbounded`.
#pragma once

#include <string>

#include "ir/module.h"

namespace pyker::ir {

std::string to_string(Type type);
/// Inputs read as Python would spell them: `a.shape[0]`.
std::string to_string(const Expr& expr, const Module& module);
std::string to_string(const Module& module);

}  // namespace pyker::ir
