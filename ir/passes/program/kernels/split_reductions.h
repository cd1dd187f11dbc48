// Two-stage reduction, for a nest that has few results and many terms for each.
#pragma once

#include "ir/analysis/program/definitions.h"

namespace pyker::ir {

/// The one inner nest, if it only reduces, has the same lengths in each iteration, and follows plain
/// assignments.
const Stmt* lone_reduction(const Stmt& nest, const Definitions& definitions);

/// Two nests in the place of one that has a lone reduction. The first, whose id is `mark`, reduces runs of
/// its terms: about as many as the float64 `wanted` says.
Block split_reduction(Module& module, const Stmt& nest, const Definitions& definitions, const Expr& wanted,
                      std::int64_t shortest_run, int mark);

/// On a CPU, threads share the rows of a tall matrix whose columns are reduced, and read them once.
void split_tall_reductions(Module& module);

}  // namespace pyker::ir
