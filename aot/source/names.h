// What the names in an expression stand for, in any environment.
#pragma once

#include "frontend/environment.h"

namespace pyker::aot {

/// An expression, with the handle of the scope that it is evaluated in.
struct ScopedExpr {
  const syntax::Expr* expression = nullptr;
  int scope = 0;
};

/// What a name or a chain of attributes stands for; empty for any other expression.
std::optional<frontend::Object> resolve(frontend::Environment& environment, ScopedExpr name);

/// Of a module or a type. `scope` may be any.
std::optional<frontend::Object> attribute_of(frontend::Environment& environment, int scope,
                                             const frontend::Object& holder, const std::string& name);

}  // namespace pyker::aot
