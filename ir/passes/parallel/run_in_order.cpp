#include <array>

#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {

void run_in_order(Module& module) {
  std::array<Expr, abi::kMaxLaunchRank> counters;
  for (Expr& counter : counters) counter = module.add_variable("iteration", DType::Int64);
  rewrite_nodes(module.body, [&](const Expr& node) {
    return node->kind == Node::Kind::WorkItem ? counters[node->id] : node;
  });
  Builder code(module, module.span);
  code.append(take_body_as_iteration(module));
  for (int axis = abi::kMaxLaunchRank - 1; axis >= 0; --axis)
    code.for_loop(counters[axis], integer(0), input({abi::Input::Kind::GlobalSize, 0, axis}), integer(1),
                  code.finish());
  code.branch(binary(Op::Equal, item_number(), integer(0)), code.finish());
  module.body = code.finish();
}

}  // namespace pyker::ir
