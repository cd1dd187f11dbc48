// Coalesces the adjacent loads and stores of an unrolled loop's iterations into aligned vectors.
#pragma once

#include <optional>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct Coalescing {
  int lanes = 1;
  /// What the first column of the iterations must leave when it is divided by `lanes`.
  std::int64_t phase = 0;
  /// The uniform condition under which the vectors are aligned.
  Expr guard;
};

/// A plan, if a stencil would need far fewer accesses so. `iteration` is its body for the index `column`.
std::optional<Coalescing> plan_coalescing(Module& module, Block iteration, const Expr& column);

/// The iterations, which are independent, as one block. Nothing is touched that none of them touches.
Block coalesce_accesses(Module& module, std::vector<Block> iterations, const Expr& first_column,
                        const Coalescing& plan);

}  // namespace pyker::ir
