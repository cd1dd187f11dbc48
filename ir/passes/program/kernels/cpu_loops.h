// The order of a native kernel's loops, while it is still a part of its program.
#pragma once

#include "ir/analysis/program/definitions.h"

namespace pyker::ir {

struct CpuLoops {
  Block body;
  /// A work-group is quicker for having a long stretch of the last index.
  bool goes_along_columns = false;
  /// Its SIMD lanes are neighbouring iterations that have loops inside.
  bool goes_across = false;
};

/// The nest as Fors, for a box of its indices that has its own `values`. Each For that should run in SIMD
/// lanes, if that turns out to pay, has its `lanes`. `work` is an estimate for the whole nest. Its new
/// variables are added to the definitions.
CpuLoops order_loops_for_cpu(Module& module, Stmt nest, const Expr& work, Definitions& definitions);

}  // namespace pyker::ir
