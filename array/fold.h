// Reductions. The expression is fused into the first kernel, and any further ones fold its partial results.
//
// No work-item adds more than 128 elements in a run, which is as accurate as NumPy's pairwise sum. The order
// depends only on the layout and the kind of device, so a result is repeatable.
#pragma once

#include <optional>
#include <string_view>

#include "array/expression.h"

namespace pyker::array {

struct Fold {
  using Flags = SmallVector<bool, 8>;

  /// A library name such as "numpy.add". It must be associative and commutative.
  std::string_view function;
  /// A number that changes nothing. It has the type in which the folding is done.
  Operand identity;
  /// A flag for each axis.
  Flags is_folded;
};

/// The result keeps the folded axes, with length 1. `source` has elements. Empty if only the host can do it.
std::optional<Array> fold(const Fold& how, const Array& source, const Settings& settings);

}  // namespace pyker::array
