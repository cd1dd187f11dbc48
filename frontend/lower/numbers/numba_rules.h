// The numbers in a function with `@numba.njit`, which gives what a call from Python gives.
//
// There, each number but a bool has one of NumPy's types, and where paths meet, their types are promoted
// together. So an operation converts its operands as Numba would, and is then NumPy's own.
#pragma once

#include <functional>
#include <utility>

#include "frontend/lower/session.h"

namespace pyker::frontend {

class Expressions;

inline bool follows_numba(const Code& code) {
  return !code.is_prelude && code.session.dialect != Dialect::Python;
}

/// Sets the session's dialect for as long as it lives.
class InDialect {
 public:
  InDialect(Session& session, Dialect dialect)
      : session_(session), outer_(std::exchange(session.dialect, dialect)) {}
  InDialect(const InDialect&) = delete;
  InDialect& operator=(const InDialect&) = delete;
  ~InDialect() { session_.dialect = outer_; }

 private:
  Session& session_;
  Dialect outer_;
};

/// Lowers any expression. `as_python` does so by Python's rules, apart from its operands.
Value numba_expression(Expressions& expressions, const syntax::Expr& expr,
                       const std::function<Value()>& as_python);

/// The test of a branch. It is a constant only if Numba too would leave the other side's types out.
Expr numba_condition(Expressions& expressions, const syntax::Expr& expr);

Value numba_operation(Code& code, syntax::Operator op, const Value& left, const Value& right);
Number numba_comparison(Code& code, syntax::Operator op, const Number& left, const Number& right);

/// Converts the numbers among the operands of a ufunc, or refuses types for which Numba's loops and NumPy's
/// differ.
void match_ufunc_types(Code& code, std::string_view name, std::vector<Value>& operands);

/// Applies `call` once for each combination of types that Numba may find in the arguments from Python.
Value dispatch_by_types(Code& code, const std::vector<Value>& arguments, const Code::ValueFunction& call);

/// Whether a uint64 that the function returns is likely to need all its bits, as a hash does. A sum of bytes
/// is a uint64 too, but is better held in an int64, from which a larger number can be taken.
bool may_fill_uint64(const std::vector<Value>& arguments, const ir::Function& function);

/// What Python gets for a result: its own numbers. Whichever type holds an int, it is exact or raises.
Value boxed(Code& code, Value value, bool keeps_uint64);

}  // namespace pyker::frontend
