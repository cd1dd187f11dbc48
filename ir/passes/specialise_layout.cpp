#include "ir/passes/specialise_layout.h"

#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using InputKind = abi::Input::Kind;

/// The axis along which the array's elements are neighbours, or -1.
int unit_axis(const Module& module, int argument, Assumptions& assumptions) {
  for (int axis = module.arguments[argument].type.rank - 1; axis >= 0; --axis) {
    // An axis with one element may have any stride, and no valid index can tell.
    const Expr is_unit =
        binary(Op::Or, binary(Op::Equal, input({InputKind::Stride, argument, axis}), integer(1)),
               binary(Op::LessEqual, input({InputKind::Shape, argument, axis}), integer(1)));
    if (assumptions.assume(is_unit)) return axis;
  }
  return -1;
}

bool assume_no_overlap(const Module& module, const std::vector<BufferUse>& uses, Assumptions& assumptions) {
  // `restrict` would let a driver move accesses across a barrier.
  if (reaches(module, module.body, is_barrier_or_fence)) return false;
  Expr apart = boolean(true);
  for (std::size_t first = 0; first < uses.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      const BufferUse one = uses[first];
      const BufferUse other = uses[second];
      if (!(one.written && (other.read || other.written)) && !(other.written && one.read)) continue;
      const abi::Input overlap{InputKind::Overlap, module.buffers[second].argument,
                               module.buffers[first].argument};
      apart = binary(Op::And, apart, unary(Op::Not, input(overlap, DType::Bool)));
    }
  }
  return assumptions.assume(apart);
}

}  // namespace

void specialise_layout(Module& module, int launch_rank, Assumptions& assumptions) {
  const std::vector<BufferUse> uses = buffer_uses(module);
  std::vector<int> unit_axes(module.arguments.size(), -1);
  const bool exclusive = assume_no_overlap(module, uses, assumptions);
  for (std::size_t id = 0; id < uses.size(); ++id) {
    Buffer& buffer = module.buffers[id];
    buffer.exclusive = exclusive;
    if (uses[id].read || uses[id].written)
      unit_axes[buffer.argument] = unit_axis(module, buffer.argument, assumptions);
  }
  const auto specialise = [&](const Expr& node) -> Expr {
    if (node->kind == Node::Kind::WorkItem) {
      if (node->query == Query::Dimensions) return integer(launch_rank);
      const bool is_count = node->query == Query::LocalSize || node->query == Query::GroupCount;
      return node->id < launch_rank ? node : integer(is_count ? 1 : 0);
    }
    if (node->kind != Node::Kind::Input) return node;
    const abi::Input& leaf = node->input;
    switch (leaf.kind) {
      case InputKind::Stride: return unit_axes[leaf.argument] == leaf.axis ? integer(1) : node;
      case InputKind::GlobalSize: return leaf.axis < launch_rank ? node : integer(1);
      case InputKind::GlobalOffset:
        return leaf.axis >= launch_rank || assumptions.assume(binary(Op::Equal, node, integer(0)))
                   ? integer(0)
                   : node;
      default: return node;
    }
  };
  for_each_body(module, [&](Block& body) { rewrite_nodes(body, specialise); });
}

}  // namespace pyker::ir
