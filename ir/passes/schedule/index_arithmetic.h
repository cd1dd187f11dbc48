// Arithmetic on positions, which are never negative and cannot overflow.
#pragma once

#include <utility>

#include "ir/expr.h"

namespace pyker::ir {

inline Expr plus(Expr left, Expr right) { return plain_binary(Op::Add, std::move(left), std::move(right)); }
inline Expr minus(Expr left, Expr right) {
  return plain_binary(Op::Subtract, std::move(left), std::move(right));
}
inline Expr times(Expr left, Expr right) {
  return plain_binary(Op::Multiply, std::move(left), std::move(right));
}
inline Expr over(Expr left, Expr right) {
  return plain_binary(Op::FloorDivide, std::move(left), std::move(right));
}
inline Expr modulo(Expr left, Expr right) {
  return plain_binary(Op::Modulo, std::move(left), std::move(right));
}
inline Expr over_rounding_up(const Expr& left, const Expr& right) {
  return over(plus(left, minus(right, integer(1))), right);
}

}  // namespace pyker::ir
