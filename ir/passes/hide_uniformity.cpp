#include "ir/passes/hide_uniformity.h"

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {

void hide_uniformity(Module& module) {
  // Only externs are still called, and they may hold barriers.
  if (has_barrier(module) || !module.functions.empty() || !any_stmt(module.body, is_loop)) return;
  Builder code(module, module.span);
  code.branch(binary(Op::Less, work_item(Query::GlobalId, 0), integer(0)),
              code.capture([&] { code.add(Stmt::Kind::Return); }));
  code.append(std::move(module.body));
  module.body = code.finish();
}

}  // namespace pyker::ir
