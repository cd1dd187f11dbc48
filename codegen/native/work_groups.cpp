#include "codegen/native/work_groups.h"

#include <array>

#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::codegen::native {

using InputKind = abi::Input::Kind;
using ir::Expr;
using ir::integer;

void loop_over_work_groups(ir::Module& module, int launch_rank, const Expr& first, const Expr& end) {
  // A CPU's schedule has one axis, and one work-item in a group.
  const bool is_scheduled = !module.global_size.empty();
  const int rank = is_scheduled ? 1 : launch_rank;
  const auto size = [&](InputKind kind, int axis) { return ir::input({kind, 0, axis}); };

  struct Ids {
    Expr global = integer(0);
    Expr local = integer(0);
    Expr group = integer(0);
  };
  std::array<Ids, abi::kMaxLaunchRank> ids;
  ir::Builder code(module);
  const Expr group = module.add_variable("group", ir::DType::Int64);
  ids[0].global = ids[0].group = group;
  Expr rest = group;
  for (int axis = 0; axis < rank && !is_scheduled; ++axis) {
    const Expr count = size(InputKind::GroupCount, axis);
    Ids& own = ids[axis];
    own.group = code.let("group", axis + 1 < rank ? ir::modulo(rest, count) : rest);
    own.local = module.add_variable("item", ir::DType::Int64);
    own.global = ir::plus(ir::plus(ir::times(own.group, size(InputKind::LocalSize, axis)), own.local),
                          size(InputKind::GlobalOffset, axis));
    rest = ir::over(rest, count);
  }

  ir::Block body = ir::take_body_as_iteration(module);
  ir::rewrite_nodes(body, [&](const Expr& node) {
    if (node->kind != ir::Node::Kind::WorkItem) return node;
    if (node->query == ir::Query::Dimensions) return integer(rank);
    const Ids& own = ids.at(node->id);
    return node->query == ir::Query::GlobalId  ? own.global
           : node->query == ir::Query::LocalId ? own.local
                                               : own.group;
  });
  for (int axis = 0; axis < rank && !is_scheduled; ++axis) {
    body = code.capture([&] {
      code.for_loop(ids[axis].local, integer(0), size(InputKind::LocalSize, axis), integer(1),
                    std::move(body));
    });
  }
  code.append(std::move(body));
  code.for_loop(group, first, end, integer(1), code.finish());
  module.body = code.finish();
}

}  // namespace pyker::codegen::native
