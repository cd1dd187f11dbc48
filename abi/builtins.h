// The table of built-in functions. One row is all that is known of one: its types, its names in Python, the
// evaluator that constant folding, launch formulas and the `host` device share, and what passes may assume.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "abi/scalar.h"

namespace pyker::abi {

/// A built-in with none of these is handled correctly everywhere.
enum Trait : std::uint16_t {
  /// pyker.clrt has it under its spelling.
  kInClrt = 1 << 0,
  /// The built-in serves for clrt's `half_` function of that spelling too.
  kHasHalf = 1 << 1,
  /// Only the device computes it: it is neither folded nor put into a launch formula.
  kNeverFolded = 1 << 2,
  /// The built-in has no form for vectors, and is called for one SIMD lane at a time.
  kScalarised = 1 << 3,
  /// Processors have an instruction for it.
  kInstruction = 1 << 4,
  kNonNegative = 1 << 5,
  /// The result's magnitude is at most 1.
  kBounded = 1 << 6,
  /// Computed in float32, it is within a few ULPs of the rounded double.
  kNarrows = 1 << 7,
  /// As kNarrows, and no float32 makes it overflow or underflow, so that arithmetic may follow.
  kTame = kNarrows | 1 << 8,
  /// A float32 holds its exact result for any float32.
  kNeverRounds = 1 << 9,
};

/// When the function of `math` raises: if `x op limit`, or with `by_magnitude`, if `abs(x) op limit`. A test
/// of the argument leaves the result free to be computed in float32.
struct MathError {
  /// Domain is ValueError. Range is OverflowError, and only for a finite argument.
  enum class Kind : std::uint8_t { None, Domain, Range };

  Kind kind = Kind::None;
  Op op = Op::Equal;
  double limit = 0;
  bool by_magnitude = false;
};

struct Builtin {
  static constexpr int kUnlimitedUlps = -1;

  /// The name in OpenCL C, or in the helpers of a back end.
  std::string_view spelling;
  /// All arguments have one type.
  int arity = 1;
  /// Computes it on doubles, and ignores the arguments beyond its arity. It may be null.
  double (*evaluate)(double, double, double) = nullptr;
  /// The error that OpenCL C allows it.
  int ulps = 0;
  /// The names in Python's modules; empty where it has none.
  std::string_view math_name;
  std::string_view numpy_name;
  unsigned traits = 0;
  MathError error;
  /// Empty if it has the type of its arguments.
  std::optional<DType> result;
  /// The built-in that it replaces on float32 under fastmath's `native`, and that replaces it on float64.
  std::string_view approximates;

  bool has(Trait trait) const { return (traits & trait) == trait; }
  bool is_foldable() const { return evaluate != nullptr && !has(kNeverFolded); }
};

std::span<const Builtin> builtins();

/// Null if there is none.
const Builtin* find_builtin(std::string_view spelling);

}  // namespace pyker::abi
