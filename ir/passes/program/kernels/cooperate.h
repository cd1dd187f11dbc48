// Lets the work-items of a group run serial code together.
#pragma once

#include <optional>

#include "ir/module.h"

namespace pyker::ir {

/// Two int64 elements in global memory, which start as 0, by which the work-groups of a launch wait for each
/// other.
struct MeetingPlace {
  Expr arrivals;
  /// Set if one has waited for about a minute, and gone on.
  Expr gave_up;
};

/// They share the iterations of each Parallel, and meet at barriers. All compute the numbers in between, and
/// the first alone does the stores there. The block is a kernel's, with one dimension and groups of
/// `group_size`, which is a power of two. No Parallel or Accumulate is left. With a `place`, the items of all
/// groups do so.
Block cooperate(Module& kernel, Block block, std::int64_t group_size,
                const std::optional<MeetingPlace>& place);

}  // namespace pyker::ir
