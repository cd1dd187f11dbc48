#include "frontend/lower/raising.h"

#include <algorithm>
#include <array>

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;

std::string message_of(const syntax::Expr& expr) {
  if (expr.kind != Kind::String) refuse(expr.span, "in a kernel, an error's message must be a plain string");
  // In an error site, these would stand for values.
  std::string text = expr.text;
  for (const char* marker : {"{0}", "{1}"}) {
    if (text.find(marker) != std::string::npos)
      refuse(expr.span, "in a kernel, a message cannot hold {0} or {1}");
  }
  return text;
}

}  // namespace

void lower_assert(Expressions& expressions, const syntax::Stmt& stmt) {
  const bool has_message = !stmt.targets.empty() && stmt.targets[0].present();
  const Expr holds = expressions.condition(stmt.value);
  expressions.code.check(holds, "AssertionError",
                         has_message ? message_of(stmt.targets[0]) : "assertion failed");
}

void lower_raise(Expressions& expressions, const syntax::Stmt& stmt) {
  constexpr std::array<std::string_view, 9> kExceptions{
      "ArithmeticError", "AssertionError", "IndexError", "NotImplementedError", "OverflowError",
      "RuntimeError",    "TypeError",      "ValueError", "ZeroDivisionError"};
  constexpr std::string_view kPrefix = "builtins.";
  Code& code = expressions.code;
  const bool is_call = stmt.value.kind == Kind::Call;
  const bool has_cause = !stmt.targets.empty() && stmt.targets[0].present();
  const Value type =
      stmt.value.present() ? expressions.lower(is_call ? stmt.value.operands[0] : stmt.value) : Value();
  const std::string& dotted = type.object.name;
  const std::string name = type.is_object(Object::Kind::Library) && dotted.starts_with(kPrefix)
                               ? dotted.substr(kPrefix.size())
                               : "";
  if (std::ranges::count(kExceptions, name) == 0 || has_cause ||
      (is_call && stmt.value.operands.size() > 2)) {
    code.refuse("a kernel can raise only a common built-in exception, with one message",
                "write it like this: raise ValueError(\"negative input\")");
  }
  const bool has_message = is_call && stmt.value.operands.size() == 2;
  code.check(ir::boolean(false), name,
             has_message ? message_of(stmt.value.operands[1]) : "raised by a kernel");
}

}  // namespace pyker::frontend
