// How Python and NumPy 2 turn one type of number into another.
#pragma once

#include <string_view>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

inline bool is_inexact(DType type) { return abi::is_float(abi::part_of(type)); }

/// The type in which arithmetic on the two is done (NEP 50).
NumberType promote(const Code& code, NumberType left, NumberType right);

/// An operand as the type that `promote` chose. A Python int that does not fit raises OverflowError.
Expr to_operand(Code& code, const Number& number, DType type);

/// As `int(x)`.
Number to_python_int(Code& code, const Number& number);

/// As `numpy.int8(x)` and the like.
Expr construct(Code& code, const Number& number, DType type);

/// As `array[i] = x`.
Expr to_element(Code& code, const Value& value, DType type);

/// As `operator.index(x)`, in an int64. `role` says what it is for: "an array index".
Expr to_index(Code& code, const Value& value, std::string_view role);

/// As `bool(x)`.
Expr truth(Code& code, const Value& value);

/// False for any but a float.
Expr is_nan(const Expr& number);

/// The int64 that has the bits of the number as a double.
Expr double_bits(const Expr& number);

/// The size up to which arithmetic on int constants is exact.
inline constexpr ir::Wide kLargestConstant = ir::Wide{1} << 126;

/// A Python int constant of any size that the compiler can hold.
Number wide_constant(ir::Wide value);
/// Refuses a Python int constant beyond 64 bits, whose `expr` is only a placeholder.
void refuse_huge(const Code& code, const Number& number);
/// The value of a Python int or bool constant.
std::optional<ir::Wide> wide_value(const Number& number);

}  // namespace pyker::frontend
