// How large and how deep a kernel would be with all its functions written out.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace pyker::ir {

/// The counts saturate. A function that is never called counts if it is larger than the kernel.
struct Extent {
  std::int64_t statements = 0;
  std::int64_t nodes = 0;
  int block_depth = 0;
};

Extent extent_when_inlined(const Module& module);

/// The depth of the deepest expression. It needs no stack for that, and takes time for each node.
int expression_depth(const Module& module);

}  // namespace pyker::ir
