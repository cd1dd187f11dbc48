#include "ir/passes/run_in_order.h"

#include <array>

#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {

void run_in_order(Module& module) {
  std::array<Expr, abi::kMaxLaunchRank> counters;
  for (Expr& counter : counters) counter = module.add_variable("iteration", DType::Int64);
  rewrite_nodes(module.body, [&](const Expr& node) {
    return node->kind == Node::Kind::WorkItem ? counters[node->id] : node;
  });
  const int label = module.add_label();
  for_each_stmt(module.body, [&](Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Return) return;
    stmt.kind = Stmt::Kind::Leave;
    stmt.id = label;
  });
  Builder code(module, module.span);
  code.scope(label, std::move(module.body));
  for (int axis = abi::kMaxLaunchRank - 1; axis >= 0; --axis)
    code.for_loop(counters[axis], integer(0), input({abi::Input::Kind::GlobalSize, 0, axis}), integer(1),
                  code.finish());
  code.branch(binary(Op::Equal, item_number(), integer(0)), code.finish());
  module.body = code.finish();
}

}  // namespace pyker::ir
