#include "frontend/lower/barriers.h"

#include "frontend/diagnostic.h"
#include "ir/analysis/divergence.h"
#include "ir/analysis/usage.h"
#include "ir/passes/inline_calls.h"

namespace pyker::frontend {

void refuse_divergent_barriers(const ir::Module& module) {
  if (!ir::has_barrier(module)) return;
  ir::Module flat = module;
  ir::inline_calls(flat);
  if (const ir::Stmt* barrier = ir::find_divergence(flat).split_barrier) {
    refuse(barrier->span,
           "only some items of a work-group may reach this barrier, and the rest would never join them",
           "move it out of any if, loop or early return that depends on the item's id");
  }
}

}  // namespace pyker::frontend
