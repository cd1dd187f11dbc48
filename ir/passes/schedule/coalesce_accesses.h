// Makes aligned vectors of the loads and stores that the turns of an unrolled loop make side by side.
#pragma once

#include <optional>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct Merging {
  int lanes = 1;
  /// What the first column of the turns must leave when it is divided by `lanes`.
  std::int64_t phase = 0;
  /// The uniform condition under which the vectors are aligned.
  Expr premise;
};

/// For a stencil that would need far fewer accesses so; `turn` is its body for the index `column`.
std::optional<Merging> plan_merging(Module& module, Block turn, const Expr& column);

/// The turns, which are independent, as one block. Nothing is touched that none of them touches.
Block coalesce_accesses(Module& module, std::vector<Block> turns, const Expr& first_column,
                        const Merging& plan);

}  // namespace pyker::ir
