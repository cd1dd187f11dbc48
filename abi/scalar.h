// One number, and the arithmetic on it that constant folding and launch formulas share.
//
// Every operation is total and gives NumPy's result: integers wrap, `//` and `%` round down and give 0 for
// a zero divisor, and a shift by the width or more (or by a negative count) shifts everything out.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "abi/dtype.h"

namespace pyker::abi {

class Scalar {
 public:
  Scalar() = default;

  /// `value` converted to `type`, wrapping if need be. A uint64 is given by its bits.
  static Scalar integer(std::int64_t value, DType type = DType::Int64) {
    return type == DType::Int64 ? Scalar(value) : converted(value, type);
  }
  /// `value` rounded to the float type `type`.
  static Scalar real(double value, DType type = DType::Float64);
  static Scalar boolean(bool value) { return integer(value ? 1 : 0, DType::Bool); }
  /// Reads one element, which need not be aligned.
  static Scalar load(const void* bytes, DType type);

  DType type() const { return type_; }
  /// The value of an integer or a bool; the bits of a uint64.
  std::int64_t as_integer() const { return bits_; }
  /// The value of any type, rounded to a double.
  double as_real() const;
  bool is_true() const;

  /// Writes `size_of(type())` bytes. No kernel takes a float16, so this is not for one.
  void store(void* bytes) const;
  /// C's conversion, except that a float outside an integer type's range saturates and NaN gives 0.
  Scalar cast(DType type) const;

  /// The same type and the same bits: NaN equals itself, and 0.0 differs from -0.0.
  bool operator==(const Scalar&) const = default;

 private:
  explicit Scalar(std::int64_t value) : bits_(value) {}
  static Scalar converted(std::int64_t value, DType type);

  DType type_ = DType::Int64;
  std::int64_t bits_ = 0;  // A float keeps the bits of its value as a double.
};

enum class Op : std::uint8_t {
  // One operand.
  Negate,
  Invert,
  Not,
  Abs,
  // Two operands of one type, giving that type. Min and Max keep the first operand unless the second
  // compares beyond it, as Python's do.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Min,
  Max,
  // Two operands of one type, giving a bool.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  // Two bools. In a kernel, the second is evaluated only if the first does not decide.
  And,
  Or,
};

constexpr bool is_unary(Op op) { return op <= Op::Abs; }
constexpr bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }

/// The operation's name in the manifest and in IR listings: "+", "//", "min", "neg".
std::string_view name_of(Op op);
std::optional<Op> op_named(std::string_view name);

/// Whether `op` is defined on operands of `type`.
bool accepts(Op op, DType type);

Scalar apply(Op op, Scalar operand);
Scalar apply(Op op, Scalar left, Scalar right);

}  // namespace pyker::abi
