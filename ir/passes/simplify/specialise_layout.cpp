#include "ir/analysis/usage.h"
#include "ir/passes/simplify/passes.h"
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
  Expr apart = boolean(true);
  for (std::size_t first = 0; first < uses.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      if (module.buffers[first].length || module.buffers[second].length) continue;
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

/// The length of each array's last axis, if that is short and whole rows are worked on; else 0. Built in, it
/// lets the driver unroll those loops and keep their arrays in registers.
std::vector<int> short_rows(const Module& module, Assumptions& assumptions) {
  constexpr int kLongest = 4;
  std::vector<int> lengths(module.arguments.size());
  const auto consider = [&](const Expr& node) {
    if (node->kind != Node::Kind::Input || node->input.kind != InputKind::Shape) return;
    const auto [kind, argument, axis] = node->input;
    if (axis == 0 || axis != module.arguments[argument].type.rank - 1) return;
    for (int length = 2; length <= kLongest && lengths[argument] == 0; ++length) {
      if (assumptions.assume(binary(Op::Equal, node, integer(length)))) lengths[argument] = length;
    }
  };
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.loop.over_axis) for_each_node(stmt.values[1], consider);
  });
  return lengths;
}

}  // namespace

void specialise_layout(Module& module, int launch_rank, bool keeps_barriers, Assumptions& assumptions) {
  const std::vector<BufferUse> uses = buffer_uses(module);
  const std::vector<int> row_lengths = short_rows(module, assumptions);
  std::vector<int> unit_axes(module.arguments.size(), -1);
  // `restrict` would let a driver move accesses across a barrier.
  const bool exclusive = !keeps_barriers && assume_no_overlap(module, uses, assumptions);
  for (std::size_t id = 0; id < uses.size(); ++id) {
    Buffer& buffer = module.buffers[id];
    if (buffer.space != Buffer::Space::Global) continue;
    buffer.exclusive = exclusive;
    if (uses[id].read || uses[id].written)
      unit_axes[buffer.argument] = unit_axis(module, buffer.argument, assumptions);
  }
  const auto specialise = [&](const Expr& node) -> Expr {
    if (node->kind == Node::Kind::WorkItem) {
      if (node->query == Query::Dimensions) return integer(launch_rank);
      return node->id < launch_rank ? node : integer(0);
    }
    if (node->kind != Node::Kind::Input) return node;
    const abi::Input& leaf = node->input;
    switch (leaf.kind) {
      case InputKind::Stride: return unit_axes[leaf.argument] == leaf.axis ? integer(1) : node;
      case InputKind::Shape: {
        const bool is_last = leaf.axis == module.arguments[leaf.argument].type.rank - 1;
        return is_last && row_lengths[leaf.argument] > 0 ? integer(row_lengths[leaf.argument]) : node;
      }
      case InputKind::Overlap: return assumptions.assume(unary(Op::Not, node)) ? boolean(false) : node;
      case InputKind::LocalSize:
      case InputKind::GroupCount:
      case InputKind::GlobalSize: return leaf.axis < launch_rank ? node : integer(1);
      case InputKind::GlobalOffset:
        return leaf.axis >= launch_rank || assumptions.assume(binary(Op::Equal, node, integer(0)))
                   ? integer(0)
                   : node;
      default: return node;
    }
  };
  rewrite_nodes(module, specialise);
  for (Buffer& buffer : module.buffers) {
    if (buffer.length) buffer.length = rewrite_nodes(buffer.length, specialise);
  }
}

}  // namespace pyker::ir
