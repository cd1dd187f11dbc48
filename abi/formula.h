// A value that the host evaluates at each launch. Kernel arguments, work sizes and guards are all formulas.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "abi/layout.h"
#include "abi/scalar.h"

namespace pyker::abi {

inline constexpr int kMaxLaunchRank = 3;

/// One argument of a call: a scalar, or an array as the device will see it.
struct ArgumentFacts {
  Scalar scalar;
  /// Null for a scalar. Its offset and strides are multiples of the element size.
  const Layout* layout = nullptr;
  /// Equal for two arrays exactly when they lie in one buffer.
  const void* buffer = nullptr;
};

/// All that a formula can depend on.
struct LaunchFacts {
  SmallVector<ArgumentFacts, 8> arguments;
  int rank = 1;
  std::array<std::int64_t, kMaxLaunchRank> global_size{1, 1, 1};
  std::array<std::int64_t, kMaxLaunchRank> global_offset{0, 0, 0};
  /// Only for a kernel that keeps its work sizes.
  std::array<std::int64_t, kMaxLaunchRank> local_size{1, 1, 1};
  std::int64_t compute_units = 1;
  /// The largest work-group that the device allows.
  std::int64_t max_group_size = 1;
};

/// No size, offset or stride reaches this: the launcher refuses larger ones, and range analysis relies on it.
inline constexpr std::int64_t kSizeLimit = std::int64_t{1} << 48;

/// A leaf of a formula. All are int64, except Scalar (the argument's type) and Overlap (bool).
struct Input {
  enum class Kind : std::uint8_t {
    Scalar,        // The value of `argument`.
    Shape,         // Of `argument`, along `axis`.
    Stride,        // Of `argument`, along `axis`, in elements.
    Offset,        // Of the first element of `argument` in its buffer, in elements.
    Size,          // The number of elements of `argument`.
    Span,          // The number of elements from the lowest of `argument` to its highest.
    Overlap,       // Whether the extents of `argument` and of the argument numbered `axis` meet.
    GlobalSize,    // As the caller gave it, along `axis`.
    GlobalOffset,  // As the caller gave it, along `axis`.
    LocalSize,     // Along `axis`, for a kernel that keeps its work sizes.
    GroupCount,    // Likewise.
    ComputeUnits,
    MaxGroupSize,
  };

  Kind kind = Kind::Scalar;
  int argument = 0;
  int axis = 0;

  bool operator==(const Input&) const = default;
};

struct Formula {
  enum class Kind : std::uint8_t {
    Constant,   // `constant`
    Input,      // `input`
    Operation,  // `op` on one or two operands
    Select,     // The second operand if the first is true, else the third.
    Cast,       // The operand converted to `type`.
    Math,       // `function`, the spelling of a foldable built-in, on one or two operands
  };

  Kind kind = Kind::Constant;
  DType type = DType::Int64;
  Scalar constant;
  Input input;
  Op op = Op::Add;
  std::string function;
  std::vector<Formula> operands;

  bool operator==(const Formula&) const = default;
};

/// The one Math function that takes two integers: their exact quotient, rounded once to a double.
inline constexpr std::string_view kTrueDivide = "true_divide";

/// Never fails on a well-formed formula whose inputs exist in `facts`.
Scalar evaluate(const Formula& formula, const LaunchFacts& facts);

}  // namespace pyker::abi
