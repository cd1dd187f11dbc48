#include "codegen/opencl/quirks/table.h"
#include "ir/analysis/uniformity/collectives.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::codegen {

using namespace ir;

namespace {

using Kind = Stmt::Kind;

/// A return that skips a barrier is taken by the whole group. Any other must go to the last barrier.
void redirect_last_returns(Block& block, int label) {
  for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
    if (stmt->kind == Kind::Return) {
      stmt->kind = Kind::Leave;
      stmt->id = label;
    }
    const bool waits = holds_barrier(*stmt);
    if (!waits || !is_loop(*stmt)) {
      redirect_last_returns(stmt->body, label);
      redirect_last_returns(stmt->orelse, label);
    }
    if (waits) return;
  }
}

}  // namespace

void end_with_barrier(Module& module, const Target& /*target*/) {
  if (!contains(module.body, Kind::Barrier)) return;
  const int label = module.add_label();
  redirect_last_returns(module.body, label);
  Builder code(module, module.span);
  code.scope(label, std::move(module.body));
  code.add(Kind::Barrier, {}, kLocalFence);
  module.body = code.finish();
}

}  // namespace pyker::codegen
