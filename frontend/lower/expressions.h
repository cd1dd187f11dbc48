// Lowers the expressions of one function.
#pragma once

#include <vector>

#include "frontend/lower/bindings.h"
#include "frontend/lower/session.h"

namespace pyker::frontend {

/// Checks and calls go into `code` as statements; what comes back has no effects.
class Expressions {
 public:
  /// `function` is the environment's handle, for the names that are not among `locals`.
  Expressions(Session& session, int function, const Locals& locals)
      : code(session.module, session.options),
        bindings(code, locals),
        session_(session),
        function_(function),
        locals_(locals) {}

  Code code;
  Bindings bindings;

  Value lower(const syntax::Expr& expr);
  /// Whether the expression is true.
  Expr condition(const syntax::Expr& expr);
  /// From left to right, starting with `exprs[first]`.
  std::vector<Value> lower_all(const std::vector<syntax::Expr>& exprs, std::size_t first = 0);

 private:
  Value dispatch(const syntax::Expr& expr);
  Value name(const syntax::Expr& expr);
  Value local(std::size_t number);
  Value attribute(const syntax::Expr& expr);
  Value subscript(const syntax::Expr& expr);
  Value call(const syntax::Expr& expr);
  /// `a and b`, or a chain of comparisons, from the operand `first` on. With `as_bool`, only its truth.
  Value boolean(const syntax::Expr& expr, std::size_t first, bool as_bool);
  Value chain(const syntax::Expr& expr, std::size_t first, Value left, bool as_bool);

  Session& session_;
  int function_;
  const Locals& locals_;
};

/// Sets the position of new statements and errors for as long as it lives.
class AtSpan {
 public:
  AtSpan(Code& code, const ir::SourceSpan& span) : code_(code), outer_(std::exchange(code.span, span)) {}
  AtSpan(const AtSpan&) = delete;
  AtSpan& operator=(const AtSpan&) = delete;
  ~AtSpan() { code_.span = outer_; }

 private:
  Code& code_;
  ir::SourceSpan outer_;
};

}  // namespace pyker::frontend
