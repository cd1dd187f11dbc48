#include "aot/source/names.h"

#include "frontend/diagnostic.h"
#include "frontend/lower.h"

namespace pyker::aot {

using frontend::Object;
using syntax::Expr;

std::optional<Object> resolve(frontend::Environment& environment, ScopedExpr name) {
  const Expr& expression = *name.expression;
  if (expression.kind == Expr::Kind::Name) return environment.lookup(name.scope, expression.text);
  if (expression.kind != Expr::Kind::Attribute) return std::nullopt;
  const std::optional<Object> holder = resolve(environment, {expression.operands.data(), name.scope});
  return holder ? attribute_of(environment, name.scope, *holder, expression.text) : std::nullopt;
}

std::optional<Object> attribute_of(frontend::Environment& environment, int scope, const Object& holder,
                                   const std::string& name) {
  using Kind = Object::Kind;
  if (holder.kind == Kind::Namespace) return environment.attribute(holder.handle, name);
  if (holder.kind != Kind::Library && holder.kind != Kind::DType && holder.kind != Kind::TypeLimits)
    return std::nullopt;
  // The frontend knows the libraries' constants, and their other names for types.
  const Expr access{.kind = Expr::Kind::Attribute,
                    .text = name,
                    .operands = {{.kind = Expr::Kind::Name, .text = "holder"}}};
  try {
    return frontend::evaluate_constant(environment, scope, access, {{"holder", holder}});
  } catch (const frontend::CompileError&) {
    // The frontend will say what is wrong with this name if a kernel uses it.
    if (holder.kind != Kind::Library) return std::nullopt;
    return Object{.kind = Kind::Library, .name = holder.name + "." + name};
  }
}

}  // namespace pyker::aot
