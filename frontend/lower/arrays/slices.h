// What a slice picks from an axis of some length.
#pragma once

#include "frontend/lower/arrays/views.h"

namespace pyker::frontend {

struct SliceOfAxis {
  /// The first index, which is in range unless the slice is empty.
  Expr start;
  Expr step;
  Extent extent;
};

SliceOfAxis resolve_slice(Code& code, const Value& slice, const Extent& axis);

/// `len(range(start, stop, step))`, for a step that is not 0.
Expr count_steps(const Expr& start, const Expr& stop, const Expr& step);

}  // namespace pyker::frontend
