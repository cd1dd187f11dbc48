#include "ir/passes/schedule/parallel_nest.h"

#include <algorithm>

#include "ir/internal_error.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

int cost_of(const Expr& node) {
  if (node->kind != Node::Kind::Call || (calls(node, abi::kInstruction) && abi::is_integer(element_of(node))))
    return 1;
  return element_of(node) == DType::Float64 ? 80 : 20;
}

std::int64_t work_of(const Block& block) {
  std::int64_t work = 0;
  for (const Stmt& stmt : block) {
    std::int64_t inside = work_of(stmt.body) + work_of(stmt.orelse);
    if (stmt.kind == Stmt::Kind::While) return ParallelNest::kUnbounded;
    if (stmt.kind == Stmt::Kind::For) {
      constexpr std::int64_t kLongest = 1 << 16;
      const auto start = integer_value(stmt.values[0]);
      const auto stop = integer_value(stmt.values[1]);
      const auto is_small = [&](const auto& value) { return value > -kLongest && value < kLongest; };
      if (!is_small(start) || !is_small(stop)) return ParallelNest::kUnbounded;
      inside *= std::abs(*stop - *start);
    }
    for (const Expr& value : stmt.values) {
      for_each_node(value, [&](const Expr& node) {
        if (!node->uniform && !node->operands.empty()) work += cost_of(node);
      });
    }
    work = std::min(work + inside, ParallelNest::kUnbounded);
  }
  return work;
}

}  // namespace

ParallelNest::ParallelNest(Module& module, Assumptions& assumptions) : module_(module) {
  expect(module.body.size() == 1 && module.body[0].kind == Stmt::Kind::Parallel,
         "there is no loop to schedule");
  Stmt parallel = std::move(module.body[0]);
  const std::size_t rank = parallel.targets.size();
  has_interior = parallel.values.size() == 4 * rank;
  body_ = std::move(parallel.body);
  interior_ = std::move(parallel.orelse);
  Expr is_small = boolean(true);
  for (std::size_t place = rank; place-- > 0;) {
    const Expr& begin = parallel.values[2 * place];
    const Expr& end = parallel.values[2 * place + 1];
    const std::string& name = module.variables[parallel.targets[place]->id].name;
    Axis axis{parallel.targets[place], begin, named(end, name + "_end"), minus(end, begin), begin, end};
    if (has_interior) {
      const Expr& first = parallel.values[2 * (rank + place)];
      const Expr& last = parallel.values[2 * (rank + place) + 1];
      if (!same(first, begin)) axis.interior_begin = binary(Op::Min, first, end);
      if (!same(last, end)) axis.interior_end = binary(Op::Max, last, begin);
    }
    total = times(total, axis.count);
    is_small = binary(Op::And, is_small, binary(Op::Less, end, integer(kSmallLimit)));
    axes.push_back(std::move(axis));
  }
  if (rank > 1) is_small = binary(Op::And, is_small, binary(Op::Less, total, integer(kSmallLimit)));
  if (assumptions.assume(is_small)) position_type_ = DType::Int32;
}

Expr ParallelNest::inside(const Axis& axis, const Expr& first, const Expr& last) const {
  const Expr from =
      same(axis.interior_begin, axis.begin)
          ? boolean(true)
          : binary(Op::GreaterEqual, first, narrow(named(axis.interior_begin, name_of(axis) + "_from")));
  // Only a tile can reach beyond the end.
  if (same(axis.interior_end, axis.end) && same(first, last)) return from;
  return binary(Op::And, from,
                binary(Op::Less, last, narrow(named(axis.interior_end, name_of(axis) + "_to"))));
}

void ParallelNest::add_copy(Builder& code, const Block& body, const std::vector<Expr>& indices) const {
  Substitution values;
  for (std::size_t place = 0; place < axes.size(); ++place) {
    values[axes[place].index->id] = cast(element_of(axes[place].index), indices[place]);
  }
  code.append(copy_with_new_names(module_, body, std::move(values)));
}

Stmt ParallelNest::sample_loop(std::size_t axis) const {
  std::vector<Expr> indices = transformed(
      axes, [&](const Axis& each) { return module_.add_variable(name_of(each), position_type_); });
  Builder code(module_);
  add_interior(code, indices);
  return {.kind = Stmt::Kind::For, .targets = {indices[axis]}, .body = code.finish()};
}

std::int64_t ParallelNest::work() const { return work_of(has_interior ? interior_ : body_); }

bool ParallelNest::transposes() const {
  if (axes.size() < 2) return false;
  // By variable: bit k is set if it depends on the index of axis k.
  std::map<int, unsigned> follows{{axes[0].index->id, 1}, {axes[1].index->id, 2}};
  const auto followed = [&](const Expr& expr) {
    unsigned bits = 0;
    for_each_node(
        expr, [&](const Expr& node) { bits |= node->kind == Node::Kind::Variable ? follows[node->id] : 0; });
    return bits;
  };
  for_each_stmt(body_, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Assign) follows[stmt.targets[0]->id] |= followed(stmt.values[0]);
  });
  return any_node(body_, [&](const Expr& node) {
    unsigned near = 0;
    unsigned far = 0;
    for (std::size_t place = 0; node->kind == Node::Kind::Load && place < node->operands.size(); place += 2)
      (integer_value(node->operands[place + 1]) == 1 ? near : far) |= followed(node->operands[place]);
    return near == 2 && (far & 1U) != 0;
  });
}

bool ParallelNest::combines() const {
  return !module_.reductions.empty() ||
         any_stmt(body_, [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Atomic; });
}

int ParallelNest::widest_element() const {
  int widest = 1;
  for_each_node(body_, [&](const Expr& node) {
    if (node->kind == Node::Kind::Load) widest = std::max(widest, abi::size_of(element_of(node)));
  });
  return widest;
}

}  // namespace pyker::ir
