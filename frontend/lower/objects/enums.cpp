// A member of an IntEnum is not quite an int, to NumPy above all. So a kernel takes only its value.
#include "frontend/lower/expressions.h"

namespace pyker::frontend {

std::optional<Object> Expressions::outside_object(const syntax::Expr& expr) {
  if (expr.kind == syntax::Expr::Kind::Name) {
    return function_ == kPrelude || locals.find(expr.text)
               ? std::nullopt
               : session_.environment.lookup(function_, expr.text);
  }
  const std::optional<Object> holder =
      expr.kind == syntax::Expr::Kind::Attribute ? outside_object(expr.operands[0]) : std::nullopt;
  return holder && holder->kind == Object::Kind::Namespace
             ? session_.environment.attribute(holder->handle, expr.text)
             : std::nullopt;
}

std::optional<Value> Expressions::enum_part(const syntax::Expr& expr, bool Object::*part) {
  const std::optional<Object> member = outside_object(expr);
  if (!member || !((*member).*part)) return std::nullopt;
  return session_.value_of(code, member->elements[0], expr.text + ".value");
}

}  // namespace pyker::frontend
