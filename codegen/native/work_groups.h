#pragma once

#include "ir/module.h"

namespace pyker::codegen::native {

/// Puts the kernel's body inside loops over the work-groups from `first` up to `end`, and over their
/// work-items. No WorkItem node is left.
void loop_over_work_groups(ir::Module& module, int launch_rank, const ir::Expr& first, const ir::Expr& end);

}  // namespace pyker::codegen::native
