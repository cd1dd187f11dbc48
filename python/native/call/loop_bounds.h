// The usual calls of `prange` and `pndrange`. pyker._offload.iteration_space reads any.
#pragma once

#include <optional>
#include <string_view>

#include "python/native/bridge.h"
#include "runtime/work_sizes.h"

namespace pyker::python {

struct LoopBounds {
  runtime::Extents counts;
  /// A prange's start and step, or a pndrange's lengths, and a mark for each.
  SmallVector<std::int64_t, abi::kMaxLaunchRank> numbers;
  std::string_view marks;
  /// What the loop leaves in its counter.
  nb::object last;
};

/// `marks` are for a prange. Empty unless the arguments are Python's ints, and there are iterations.
std::optional<LoopBounds> read_bounds(nb::handle callee, nb::handle arguments, std::string_view marks);

}  // namespace pyker::python
