#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Node::Kind;

constexpr DType kSingle = DType::Float32;

bool is_double(const Expr& expr) { return expr->type == Type(DType::Float64); }

/// Whether a float32 holds every value of the float64 expression.
bool is_exactly_single(const Expr& expr) {
  if (is_constant(expr)) return same(cast(DType::Float64, cast(kSingle, expr)), expr);
  if (expr->kind == Kind::Select)
    return is_exactly_single(expr->operands[1]) && is_exactly_single(expr->operands[2]);
  return expr->kind == Kind::Cast && converts_exactly(element_of(expr->operands[0]), kSingle);
}

bool takes_singles(const Expr& expr) { return std::ranges::all_of(expr->operands, is_exactly_single); }

Expr rounded(const Expr& expr);
Expr in_single(const Expr& expr) { return map_operands(expr, rounded); }

bool is_tame_function(const Expr& expr) { return calls(expr, abi::kTame) && takes_singles(expr); }

bool is_constant_between(const Expr& expr, double least, double greatest) {
  return is_constant(expr) && std::abs(expr->constant.as_real()) >= least &&
         std::abs(expr->constant.as_real()) <= greatest;
}

/// Whether float32 arithmetic gives the value to a few ULPs, and it comes from a function that is no more
/// exact.
bool is_tame(const Expr& expr) {
  if (is_operation(expr, {Op::Negate, Op::Abs})) return is_tame(expr->operands[0]);
  if (!is_operation(expr, Op::Multiply)) return is_tame_function(expr);
  const auto scales = [](const Expr& factor, const Expr& other) {
    return is_constant_between(factor, 1, 0x1p20) && is_tame_function(other);
  };
  return scales(expr->operands[0], expr->operands[1]) || scales(expr->operands[1], expr->operands[0]);
}

/// The last step may overflow or underflow, as the rounding of its exact result would.
bool may_end_in_single(const Expr& expr) {
  if (expr->kind == Kind::Call) return calls(expr, abi::kNarrows) && takes_singles(expr);
  if (expr->kind != Kind::Operation) return false;
  // Rounding first to a double and then to a float32 changes none of these.
  if (expr->op == Op::Negate || expr->op == Op::Abs) return true;
  if ((expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Multiply) && takes_singles(expr))
    return true;
  const auto is_factor = [](const Expr& operand) {
    return is_tame(operand) || is_exactly_single(operand) || is_constant_between(operand, 0x1p-126, 0x1p127);
  };
  return (expr->op == Op::Multiply || expr->op == Op::Divide) &&
         std::ranges::any_of(expr->operands, is_tame) && std::ranges::all_of(expr->operands, is_factor);
}

Expr rounded(const Expr& expr) {
  if (expr->uniform) return cast(kSingle, expr);
  if (expr->kind == Kind::Select)
    return select(expr->operands[0], rounded(expr->operands[1]), rounded(expr->operands[2]));
  return may_end_in_single(expr) ? in_single(expr) : cast(kSingle, expr);
}

/// The float32 that any other float32 compares with as it does with `bound`, if it stands on the right of
/// `op`.
Expr single_bound(Op op, const Expr& bound) {
  const double exact = bound->constant.as_real();
  auto nearest = static_cast<float>(cast(kSingle, bound)->constant.as_real());
  const float infinity = std::numeric_limits<float>::infinity();
  const bool rounds_up = op == Op::Less || op == Op::GreaterEqual;
  if (rounds_up ? nearest < exact : nearest > exact)
    nearest = std::nextafter(nearest, rounds_up ? infinity : -infinity);
  return real(nearest, kSingle);
}

Expr narrowed(const Expr& node) {
  if (node->uniform || node->operands.empty() || !is_double(node->operands[0])) return node;
  const auto& operands = node->operands;
  if (node->kind == Kind::Cast) return element_of(node) == kSingle ? rounded(operands[0]) : node;
  const bool is_operator = node->kind == Kind::Operation;
  if (is_operation(node, {Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual}) &&
      is_exactly_single(operands[0]) && is_constant(operands[1]))
    return binary(node->op, rounded(operands[0]), single_bound(node->op, operands[1]));
  const bool never_rounds = is_operator ? abi::is_unary(node->op) || abi::is_comparison(node->op) ||
                                              node->op == Op::Min || node->op == Op::Max
                                        : calls(node, abi::kNeverRounds);
  return never_rounds && takes_singles(node) ? cast(element_of(node), in_single(node)) : node;
}

/// The float64 variables that are only read rounded, or that are only given what a float32 holds.
std::vector<bool> narrowable_variables(const Module& module) {
  const auto is_double_variable = [](const Expr& node) {
    return node->kind == Kind::Variable && is_double(node);
  };
  std::vector<int> exact_reads(module.variables.size());
  std::vector<bool> takes_doubles(module.variables.size());
  std::vector<bool> is_fixed(module.variables.size());
  for (const Function& function : module.functions) {
    for (const Expr& parameter : function.parameters) is_fixed[parameter->id] = true;
  }
  for_each_node(module, [&](const Expr& node) {
    if (is_double_variable(node)) ++exact_reads[node->id];
    if (node->kind == Kind::Cast && element_of(node) == kSingle && is_double_variable(node->operands[0]))
      --exact_reads[node->operands[0]->id];
  });
  for_each_stmt(module, [&](const Stmt& stmt) {
    for (const Expr& target : stmt.targets) {
      if (stmt.kind != Stmt::Kind::Assign) {
        is_fixed[target->id] = true;
      } else if (is_double(target) && !is_exactly_single(stmt.values[0])) {
        takes_doubles[target->id] = true;
      }
    }
  });
  std::vector<bool> chosen(module.variables.size());
  for (std::size_t id = 0; id < chosen.size(); ++id) {
    chosen[id] = module.variables[id].type == Type(DType::Float64) && !is_fixed[id] &&
                 module.variables[id].aggregate < 0 && (exact_reads[id] == 0 || !takes_doubles[id]);
  }
  return chosen;
}

}  // namespace

void narrow_floats(Module& module) {
  // Each variable that is narrowed may free those next to it. A long chain is cut short, at a cost in speed
  // alone.
  constexpr int kMostSweeps = 6;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    rewrite_nodes(module, narrowed);
    const std::vector<bool> chosen = narrowable_variables(module);
    if (std::ranges::count(chosen, true) == 0) return;
    retype_variables(module, chosen, kSingle);
  }
}

}  // namespace pyker::ir
