// How large and how deep a kernel would be with all its functions inlined.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace pyker::ir {

/// The counts saturate. A function that is never called counts if it is larger than the kernel.
struct CodeSize {
  std::int64_t statements = 0;
  std::int64_t nodes = 0;
  int block_depth = 0;
  int expression_depth = 0;
  /// What the passes need, since they recurse without asking. Any thread that runs them must have that much.
  std::size_t stack_bytes = 0;
};

CodeSize code_size(const Module& module);

}  // namespace pyker::ir
