#include <algorithm>
#include <set>

#include "codegen/opencl/quirks/table.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::codegen {

using namespace ir;

namespace {

/// The driver sinks a load into the branch that uses it, and helpers and maths functions have branches.
bool may_skip_an_operand(const Expr& node) {
  constexpr Op kBranchless[] = {Op::Add, Op::Subtract, Op::Multiply, Op::Divide};
  if (node->uniform || node->operands.size() < 2 || node->kind == Node::Kind::Load) return false;
  if (node->kind != Node::Kind::Operation || is_lazy(node)) return true;
  return !node->plain && element_of(node) != DType::Bool && std::ranges::count(kBranchless, node->op) == 0;
}

/// A check leaves the loop, which does no harm, unless barriers make the work-item go on.
bool has_branch(const Module& module, const Block& body) {
  return any_node(body, may_skip_an_operand) || any_stmt(body, [&](const Stmt& stmt) {
           if (only_checks(stmt)) return has_barrier(module);
           if (stmt.kind == Stmt::Kind::For) return !std::ranges::all_of(stmt.values, is_constant);
           return stmt.kind == Stmt::Kind::Call || !stmt.body.empty() || !stmt.orelse.empty();
         });
}

/// Those with several addresses in one iteration. The driver may unroll an inner loop, and the fields of
/// a struct share a pointer.
std::set<int> buffers_met_twice(const Module& module, const Block& body) {
  std::map<int, Expr> first;
  std::set<int> buffers;
  for_each_node(body, [&](const Expr& node) {
    if (node->kind != Node::Kind::Load) return;
    if (!same(first.emplace(node->id, node).first->second, node) ||
        module.records_with(module.buffers[node->id].argument) != nullptr)
      buffers.insert(node->id);
  });
  for_each_stmt(body, [&](const Stmt& inner) {
    if (!is_loop(inner)) return;
    for_each_node(inner.body, [&](const Expr& node) {
      if (node->kind == Node::Kind::Load) buffers.insert(node->id);
    });
  });
  return buffers;
}

class StrideHider {
 public:
  /// `everywhere` counts the assignments of the whole function, with one for each parameter.
  StrideHider(const Module& module, Stmt& loop, const std::map<int, int>& everywhere, Expr zero)
      : loop_(loop), zero_(std::move(zero)), buffers_(buffers_met_twice(module, loop.body)) {
    const std::map<int, int> inside = count_assignments(loop.body);
    if (loop.kind == Stmt::Kind::For) inductions_.insert(loop.targets[0]->id);
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Assign || !may_add(stmt.values[0])) return;
      if (const int id = stmt.targets[0]->id; everywhere.at(id) > inside.at(id)) carried_.insert(id);
    });
    inductions_.insert(carried_.begin(), carried_.end());
    grow(inductions_, [&](const Stmt& stmt) {
      if (std::ranges::none_of(stmt.values, [&](const Expr& value) { return varies(value); })) return;
      for (const Expr& target : stmt.targets) inductions_.insert(target->id);
    });
  }

  void run() {
    for_each_stmt(loop_.body, [&](Stmt& stmt) {
      for (Expr& value : stmt.values) {
        value = rewrite_nodes(value, [&](const Expr& node) { return in_access(node); });
        // The function may compute addresses from it.
        if (stmt.kind == Stmt::Kind::Call && is_index(value) && varies(value)) value = hidden(value);
      }
    });
    grow(in_addresses_, [&](Stmt& stmt) {
      if (stmt.targets.size() != 1 || !in_addresses_.contains(stmt.targets[0]->id)) return;
      for (Expr& value : stmt.values) value = in_address(value);
      if (carried_.contains(stmt.targets[0]->id) && stmt.kind == Stmt::Kind::Assign && !adds_a_constant(stmt))
        stmt.values[0] = hidden(stmt.values[0]);
    });
  }

 private:
  /// Visits the loop's statements until that adds nothing to `variables`.
  template <typename Visit>
  void grow(const std::set<int>& variables, Visit&& visit) {
    for (std::size_t known = 0; known != variables.size();) {
      known = variables.size();
      for_each_stmt(loop_.body, visit);
    }
  }

  static bool is_index(const Expr& expr) {
    return abi::is_integer(element_of(expr)) && expr->type.lanes == 1;
  }

  static bool is_sum(const Expr& expr) {
    return is_operation(expr, Op::Add) || is_operation(expr, Op::Subtract);
  }

  static bool may_add(const Expr& value) {
    return is_index(value) && (value->kind == Node::Kind::Variable || any_node(value, is_sum));
  }

  static bool adds_a_constant(const Stmt& assignment) {
    const Expr& value = assignment.values[0];
    return is_sum(value) && same(value->operands[0], assignment.targets[0]) &&
           is_constant(value->operands[1]);
  }

  bool is_hidden(const Expr& expr) const {
    return is_operation(expr, Op::BitXor) && same(expr->operands[1], cast(element_of(expr), zero_));
  }

  Expr hidden(const Expr& expr) const {
    return is_hidden(expr) ? expr : binary(Op::BitXor, expr, cast(element_of(expr), zero_));
  }

  /// Whether it may be an induction variable.
  bool varies(const Expr& expr) const {
    if (expr->kind == Node::Kind::Variable) return inductions_.contains(expr->id);
    return expr->kind != Node::Kind::Load && !is_hidden(expr) &&
           std::ranges::any_of(expr->operands, [&](const Expr& operand) { return varies(operand); });
  }

  void hide_factor(Expr& factor, const Expr& other) const {
    if (is_index(factor) && varies(factor) && !is_constant(other) && !varies(other)) factor = hidden(factor);
  }

  Expr in_access(const Expr& node) {
    if (node->kind != Node::Kind::Load || !buffers_.contains(node->id)) return node;
    std::vector<Expr> operands = node->operands;
    for (std::size_t k = 0; node->type.lanes == 1 && k < operands.size(); k += 2)
      hide_factor(operands[k], operands[k + 1]);
    for (Expr& operand : operands) operand = in_address(operand);
    return with_operands(node, std::move(operands));
  }

  Expr in_address(const Expr& expr) {
    if (!varies(expr)) return expr;
    if (expr->kind == Node::Kind::Variable) {
      in_addresses_.insert(expr->id);
      const bool is_counter = loop_.kind == Stmt::Kind::For && same(expr, loop_.targets[0]);
      return is_counter && !is_constant(loop_.values[2]) ? hidden(expr) : expr;
    }
    std::vector<Expr> operands = expr->operands;
    if (is_operation(expr, Op::Multiply)) {
      hide_factor(operands[0], operands[1]);
      hide_factor(operands[1], operands[0]);
    }
    for (Expr& operand : operands) operand = in_address(operand);
    return with_operands(expr, std::move(operands));
  }

  Stmt& loop_;
  Expr zero_;
  std::set<int> buffers_;
  /// Variables that one iteration hands to the next, and then all that follow from those or the counter.
  std::set<int> carried_;
  std::set<int> inductions_;
  std::set<int> in_addresses_;
};

}  // namespace

void hide_strides(Module& module, const Target& target) {
  const auto hide_in = [&](Block& body, const std::vector<Expr>& parameters) {
    std::map<int, int> assignments = count_assignments(body);
    for (const Expr& parameter : parameters) ++assignments[parameter->id];
    for_each_stmt(body, [&](Stmt& stmt) {
      // A loop that is unrolled in full leaves no induction variable.
      const bool is_unrolled = stmt.loop.unroll && std::ranges::all_of(stmt.values, is_constant);
      if (is_loop(stmt) && !is_unrolled && has_branch(module, stmt.body))
        StrideHider(module, stmt, assignments, opaque_zero(target)).run();
    });
  };
  for (Function& function : module.functions) hide_in(function.body, function.parameters);
  hide_in(module.body, {});
}

}  // namespace pyker::codegen
