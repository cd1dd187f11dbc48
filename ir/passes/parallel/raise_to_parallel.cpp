#include <algorithm>
#include <numeric>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// Ranks the axes of the launch by how closely accesses follow each other in memory along them.
class AxisOrder {
 public:
  AxisOrder(const Module& module, int rank) : follows_(module.variables.size()), scores_(rank) {
    for_each_stmt(module.body, [&](const Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For) {
        follows_[stmt.targets[0]->id] |= axes_followed(stmt.values[0]);
      }
      // Scattered stores cost more than scattered loads, so a store counts twice.
      if (stmt.kind == Stmt::Kind::Store) score(stmt.values[0]);
      for (const Expr& value : stmt.values) for_each_node(value, [&](const Expr& node) { score(node); });
    });
  }

  /// From the slowest axis to the fastest. With nothing to go by, it is C order.
  std::vector<int> axes() const {
    std::vector<int> order(scores_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int axis) { return scores_[axis]; });
    return order;
  }

 private:
  /// The set of axes such that a step along one moves the value by only a little.
  unsigned axes_followed(const Expr& expr) const {
    constexpr std::int64_t kSmallFactor = 4;
    if (expr->kind == Node::Kind::WorkItem) return 1U << expr->id;
    if (expr->kind == Node::Kind::Variable) return follows_[expr->id];
    if (expr->kind == Node::Kind::Load || element_of(expr) == DType::Bool) return 0;
    if (is_operation(expr, Op::Multiply) && std::ranges::none_of(expr->operands, [](const Expr& factor) {
          const auto value = integer_value(factor);
          return value && *value >= -kSmallFactor && *value <= kSmallFactor;
        })) {
      return 0;
    }
    unsigned axes = 0;
    for (const Expr& operand : expr->operands) axes |= axes_followed(operand);
    return axes;
  }

  void score(const Expr& node) {
    if (node->kind != Node::Kind::Load) return;
    const auto& address = node->operands;
    const int rank = static_cast<int>(address.size()) / 2;
    int unit = rank - 1;
    for (int axis = 0; axis < rank; ++axis) {
      if (integer_value(address[2 * axis + 1]) == 1) unit = axis;
    }
    for (int axis = 0; axis < rank; ++axis) {
      constexpr std::int64_t kWeights[] = {10000, 100, 1};
      const unsigned followed = axes_followed(address[2 * static_cast<std::size_t>(axis)]);
      for (std::size_t each = 0; each < scores_.size(); ++each) {
        if ((followed >> each & 1U) != 0) scores_[each] += kWeights[std::min(std::abs(axis - unit), 2)];
      }
    }
  }

  std::vector<unsigned> follows_;
  std::vector<std::int64_t> scores_;
};

/// The variable that stands for a global id all through the kernel, as in `i = get_global_id(0)`; that
/// assignment is taken out. A new variable if there is none.
Expr take_index_variable(Module& module, int axis) {
  const std::map<int, int> assignments = count_assignments(module.body);
  const auto names_id = [&](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Assign && same(stmt.values[0], work_item(Query::GlobalId, axis)) &&
           assignments.at(stmt.targets[0]->id) == 1;
  };
  const auto found = std::ranges::find_if(module.body, names_id);
  if (found == module.body.end()) return module.add_variable("id" + std::to_string(axis), DType::Int64);
  Expr index = found->targets[0];
  module.body.erase(found);
  return index;
}

}  // namespace

Block take_body_as_iteration(Module& module) {
  const int label = module.add_label();
  for_each_stmt(module.body, [&](Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Return) return;
    stmt.kind = Stmt::Kind::Leave;
    stmt.id = label;
  });
  Builder code(module, module.span);
  code.scope(label, std::exchange(module.body, {}));
  return code.finish();
}

void raise_to_parallel(Module& module, int launch_rank, Assumptions& assumptions) {
  Stmt parallel{Stmt::Kind::Parallel, module.span};
  std::vector<Expr> indices(launch_rank);
  for (const int axis : AxisOrder(module, launch_rank).axes()) {
    indices[axis] = parallel.targets.emplace_back(take_index_variable(module, axis));
    Expr begin = input({abi::Input::Kind::GlobalOffset, 0, axis});
    if (assumptions.assume(binary(Op::Equal, begin, integer(0)))) begin = integer(0);
    parallel.values.push_back(begin);
    parallel.values.push_back(binary(Op::Add, begin, input({abi::Input::Kind::GlobalSize, 0, axis})));
  }
  rewrite_nodes(module.body, [&](const Expr& node) {
    if (node->kind != Node::Kind::WorkItem) return node;
    if (node->query == Query::Dimensions) return integer(launch_rank);
    return node->id < launch_rank ? indices[node->id] : integer(0);
  });
  parallel.body = take_body_as_iteration(module);
  module.body.push_back(std::move(parallel));
}

}  // namespace pyker::ir
