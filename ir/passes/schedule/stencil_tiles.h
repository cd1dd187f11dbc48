// A GPU's schedule for stencils: a work-item takes a few rows of one aligned vector each.
#pragma once

#include <optional>

#include "ir/passes/schedule/coalesce_accesses.h"
#include "ir/passes/schedule/parallel_nest.h"

namespace pyker::ir {

inline constexpr std::int64_t kGpuGroupSize = 256;

/// Empty unless the nest is a stencil over aligned arrays; `must_be_broad` also rules out small ones.
std::optional<Coalescing> plan_stencil_tiles(const ParallelNest& nest, Module& module,
                                             Assumptions& assumptions, bool must_be_broad);

/// Adds the work of `item`, and gives the number of work-items.
Expr add_stencil_tile(const ParallelNest& nest, Builder& code, const Expr& item, const Coalescing& plan,
                      std::int64_t rows);

}  // namespace pyker::ir
