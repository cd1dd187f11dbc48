#include "ir/analysis/program/cost.h"

#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Where the data decide.
constexpr double kGuessedIterations = 32;

int cost_of(const Expr& expr) {
  if (expr->uniform) return 0;
  int cost = 0;
  for (const Expr& operand : expr->operands) cost += cost_of(operand);
  if (is_inexact(expr)) return cost + 24;
  if (is_operation(expr, {Op::Divide, Op::FloorDivide, Op::Modulo}) ||
      (expr->kind == Node::Kind::Call && expr->builtin->spelling == "sqrt"))
    return cost + 6;
  const bool is_free = expr->operands.empty() || expr->kind == Node::Kind::Cast ||
                       (expr->kind != Node::Kind::Load && element_of(expr) == DType::Int64);
  return cost + (is_free ? 0 : 1);
}

int own_cost(const Stmt& stmt) {
  int cost = stmt.kind == Kind::Check || stmt.kind == Kind::Accumulate ? 1 : 0;
  for (const Expr& value : stmt.values) cost += cost_of(value);
  return cost;
}

Expr number(double value) { return real(value, DType::Float64); }

/// A guess, from the arrays that the call is given: a product, or a few passes over each.
Expr work_of_call(const abi::HostCall& call, const Stmt& stmt, Definitions& definitions) {
  constexpr double kOperationsPerElement = 16;
  std::vector<Expr> sizes;
  std::vector<Expr> last_lengths;
  std::size_t place = 0;
  for (const abi::ValueForm& form : call.arguments) {
    if (form.kind == abi::ValueForm::Kind::Array) {
      Expr& size = sizes.emplace_back(number(1));
      Expr& length = last_lengths.emplace_back(size);
      for (std::size_t axis = 0; axis < form.axes.size(); ++axis) {
        const Expr most = definitions.upper_bound(stmt.values[place + 1 + form.order.size() + 2 * axis], 0);
        length = most ? cast(DType::Float64, most) : number(kGuessedIterations);
        size = binary(Op::Multiply, size, length);
      }
    }
    place += form.count_words(true);
  }
  Expr work = number(0);
  for (const Expr& size : sizes)
    work = binary(Op::Add, work, binary(Op::Multiply, size, number(kOperationsPerElement)));
  return call.arguments[0].text == "pyker.store_product" ? binary(Op::Multiply, sizes[0], last_lengths[1])
                                                         : work;
}

void add_shares(const Module& module, const Block& block, const Expr& times, Definitions& definitions,
                WorkShares& shares) {
  const auto add = [&](Expr& share, const Expr& more) {
    share = binary(Op::Add, share, binary(Op::Multiply, times, more));
  };
  double serial = 0;
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::Parallel) {
      add(shares.parallel, estimate_work({&stmt, 1}, definitions, 0));
      add(shares.steps, number(1));
      continue;
    }
    if (stmt.kind == Kind::Invoke && module.host_calls[stmt.id].kind == abi::HostCall::Kind::Library) {
      // In Python, pyker.numpy takes as long as a few launches.
      add(shares.parallel, work_of_call(module.host_calls[stmt.id], stmt, definitions));
      add(shares.steps, number(4));
      continue;
    }
    serial += own_cost(stmt);
    const Expr inner =
        is_loop(stmt) ? binary(Op::Multiply, times, estimate_iterations(stmt, definitions, 0)) : times;
    add_shares(module, stmt.body, inner, definitions, shares);
    add_shares(module, stmt.orelse, inner, definitions, shares);
  }
  if (serial > 0) add(shares.serial, number(serial));
}

Expr prange_starts(const Block& block, Definitions& definitions) {
  Expr total = number(0);
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::For && stmt.loop.is_prange) {
      total = binary(Op::Add, total, number(1));
      continue;
    }
    const Expr inner =
        binary(Op::Add, prange_starts(stmt.body, definitions), prange_starts(stmt.orelse, definitions));
    if (is_constant(inner) && inner->constant.as_real() == 0) continue;
    const Expr times = is_loop(stmt) ? estimate_iterations(stmt, definitions, 0) : number(1);
    total = binary(Op::Add, total, binary(Op::Multiply, times, inner));
  }
  return total;
}

}  // namespace

Expr estimate_prange_starts(const Module& program) {
  Definitions definitions(program.body);
  return prange_starts(program.body, definitions);
}

WorkShares estimate_shares(const Module& program) {
  Definitions definitions(program.body);
  WorkShares shares{number(0), number(0), number(0)};
  add_shares(program, program.body, number(1), definitions, shares);
  return shares;
}

int cost_of(std::span<const Stmt> statements) {
  int cost = 0;
  for (const Stmt& stmt : statements) cost += own_cost(stmt) + cost_of(stmt.body) + cost_of(stmt.orelse);
  return cost;
}

Expr estimate_iterations(const Stmt& loop, Definitions& definitions, int first) {
  const auto count = [&](const Expr& start, const Expr& stop) {
    const Expr most = definitions.upper_bound(binary(Op::Subtract, stop, start), first);
    return most ? cast(DType::Float64, binary(Op::Max, most, integer(0))) : number(kGuessedIterations);
  };
  const auto& values = loop.values;
  if (loop.kind == Kind::For && loop.loop.direction != 0)
    return loop.loop.direction > 0 ? count(values[0], values[1]) : count(values[1], values[0]);
  if (loop.kind != Kind::Parallel) return number(kGuessedIterations);
  Expr total = count(values[0], values[1]);
  for (std::size_t place = 2; place < values.size(); place += 2)
    total = binary(Op::Multiply, total, count(values[place], values[place + 1]));
  return total;
}

Expr estimate_work(std::span<const Stmt> statements, Definitions& definitions, int first) {
  double fixed = 0;
  Expr loops;
  const std::function<void(std::span<const Stmt>)> add = [&](std::span<const Stmt> block) {
    for (const Stmt& stmt : block) {
      fixed += own_cost(stmt);
      if (!is_any_loop(stmt)) {
        add(stmt.body);
        add(stmt.orelse);
        continue;
      }
      const Expr work = binary(Op::Multiply, estimate_iterations(stmt, definitions, first),
                               estimate_work(stmt.body, definitions, first));
      loops = loops ? binary(Op::Add, loops, work) : work;
    }
  };
  add(statements);
  if (!loops) return number(std::max(fixed, 1.0));
  return fixed == 0 ? loops : binary(Op::Add, loops, number(fixed));
}

Orientation orientation_of(const Block& body, const Expr& index, const Definitions& definitions) {
  Orientation found = Orientation::None;
  for_each_stmt(body, [&](const Stmt& loop) {
    if (!is_any_loop(loop)) return;
    for_each_node(loop.body, [&](const Expr& node) {
      // An element that is the same all through the loop is loaded once.
      const auto moves = [&](const Expr& place) {
        return loop.kind == Kind::While ||
               definitions.varies_from(place, definitions.position(loop.targets[0]));
      };
      if (node->kind != Node::Kind::Load || std::ranges::none_of(node->operands, moves)) return;
      for (int axis = 0; axis < rank_of(node); ++axis) {
        const Expr& place = index_of(node, axis);
        if (found == Orientation::Rows || !definitions.depends_on(place, index)) continue;
        found = order_of(node, axis) == 1 && !contains(place, Node::Kind::Load) ? Orientation::Columns
                                                                                : Orientation::Rows;
      }
    });
  });
  return found;
}

}  // namespace pyker::ir
