// Arithmetic on Wide numbers, which the caller keeps from overflowing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "abi/scalar.h"
#include "ir/analysis/ranges/linear.h"

namespace pyker::ir {

/// Of an integer or a bool.
inline Wide wide_value(abi::Scalar value) {
  if (value.type() == abi::DType::UInt64) return static_cast<std::uint64_t>(value.as_integer());
  return value.as_integer();
}

inline Wide floor_divide(Wide dividend, Wide divisor) {
  const Wide quotient = dividend / divisor;
  return dividend % divisor != 0 && (dividend < 0) != (divisor < 0) ? quotient - 1 : quotient;
}

inline Wide magnitude(Wide value) { return value < 0 ? -value : value; }

inline Wide common_divisor(Wide first, Wide second) {
  while (second != 0) first = std::exchange(second, first % second);
  return magnitude(first);
}

inline Interval product_of(Interval first, Interval second) {
  const auto [low, high] = std::minmax(
      {first.low * second.low, first.low * second.high, first.high * second.low, first.high * second.high});
  return {low, high};
}

}  // namespace pyker::ir
