// Lets the work-items of a group run serial code together.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// They share the iterations of each Parallel, and meet at barriers. All compute the numbers in between, and the
/// first alone does the stores there. The block is a kernel's, with one dimension and groups of `group_size`,
/// which is a power of two. No Parallel or Accumulate is left.
Block cooperate(Module& kernel, Block block, std::int64_t group_size);

}  // namespace pyker::ir
