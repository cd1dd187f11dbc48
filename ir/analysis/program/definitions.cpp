#include "ir/analysis/program/definitions.h"

#include "ir/analysis/ranges/wide_math.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// With larger factors, a sum that wraps could look exact.
constexpr Wide kLargestFactor = Wide{1} << 31;

bool is_small(const Affine& form) {
  return magnitude(form.constant) < kLargestFactor * kLargestFactor &&
         std::ranges::all_of(form.terms,
                             [](const auto& term) { return magnitude(term.second) < kLargestFactor; });
}

}  // namespace

const Definitions::Entry& Definitions::entry(const Expr& variable) const {
  static const Entry& absent = *new Entry;
  return variable->id < std::ssize(entries_) ? entries_[variable->id] : absent;
}

void Definitions::add(const Block& block) {
  for_each_stmt(block, [&](const Stmt& stmt) { add_targets(stmt); });
}

void Definitions::add_targets(const Stmt& stmt) {
  for (std::size_t place = 0; place < stmt.targets.size(); ++place) {
    const int id = stmt.targets[place]->id;
    if (id >= std::ssize(entries_)) entries_.resize(id + 1);
    Entry& own = entries_[id];
    if (own.position >= 0) {
      own.value = nullptr;
      continue;
    }
    own.position = count_++;
    const auto& values = stmt.values;
    if (stmt.kind == Stmt::Kind::For) own.range = {values[0], values[1], stmt.loop.direction};
    if (stmt.kind == Stmt::Kind::Parallel) own.range = {values[2 * place], values[2 * place + 1]};
    if (stmt.kind == Stmt::Kind::Assign && !is_variable(values[0]) && !contains(values[0], Node::Kind::Load))
      own.value = values[0];
  }
}

Affine Definitions::affine(const Expr& expr) {
  if (const auto number = integer_value(expr)) return {*number};
  if (is_variable(expr) && value_of(expr)) {
    if (!entry(expr).affine) {
      const Affine form = affine(value_of(expr));
      entries_[expr->id].affine = form;
    }
    return *entry(expr).affine;
  }
  if (element_of(expr) == DType::Int64 &&
      is_operation(expr, {Op::Add, Op::Subtract, Op::Multiply, Op::Negate})) {
    const Affine left = affine(expr->operands.front());
    const Affine right = expr->op == Op::Negate ? Affine() : affine(expr->operands[1]);
    std::optional<Affine> form;
    if (expr->op != Op::Multiply) {
      form = expr->op == Op::Add ? left + right : expr->op == Op::Negate ? left * -1 : left - right;
    } else if (left.is_constant() || right.is_constant()) {
      form = left.is_constant() ? right * left.constant : left * right.constant;
    }
    if (form && is_small(*form)) return *form;
  }
  const auto [known, is_new] = symbols_.try_emplace(expr, static_cast<int>(atoms_.size()));
  if (is_new) atoms_.push_back(expr);
  return Affine::of_symbol(known->second);
}

Expr Definitions::expression_of(const Affine& form) const {
  Expr sum = integer(0);
  for (const auto& [symbol, factor] : form.terms)
    sum =
        binary(Op::Add, sum, binary(Op::Multiply, atom(symbol), integer(static_cast<std::int64_t>(factor))));
  return binary(Op::Add, sum, integer(static_cast<std::int64_t>(form.constant)));
}

bool Definitions::varies_from(const Expr& expr, int first) const {
  if (expr->uniform) return false;
  if (is_variable(expr))
    return position(expr) >= first && (!value_of(expr) || varies_from(value_of(expr), first));
  return expr->kind == Node::Kind::Load || std::ranges::any_of(expr->operands, [&](const Expr& operand) {
           return varies_from(operand, first);
         });
}

bool Definitions::depends_on(const Expr& expr, const Expr& variable) const {
  if (expr->uniform) return false;
  if (is_variable(expr)) {
    if (position(expr) <= position(variable)) return expr->id == variable->id;
    return value_of(expr) ? depends_on(value_of(expr), variable) : !range_of(expr);
  }
  return std::ranges::any_of(expr->operands,
                             [&](const Expr& operand) { return depends_on(operand, variable); });
}

Expr Definitions::before(const Expr& expr, int first) const {
  if (is_variable(expr)) return position(expr) < first ? expr : before(value_of(expr), first);
  const Expr moved = map_operands(expr, [&](const Expr& operand) { return before(operand, first); });
  // There the divisor may not have been checked.
  return is_operation(moved, {Op::FloorDivide, Op::Modulo})
             ? binary(moved->op, moved->operands[0], moved->operands[1])
             : moved;
}

Expr Definitions::bound(const Expr& expr, int first, bool is_upper) {
  if (!varies_from(expr, first)) return before(expr, first);
  const Affine form = affine(expr);
  Expr sum = integer(static_cast<std::int64_t>(form.constant));
  for (const auto& [symbol, factor] : form.terms) {
    const Expr term = bound_of_atom(Expr(atom(symbol)), first, is_upper == (factor > 0));
    if (!term) return nullptr;
    sum = binary(Op::Add, sum, binary(Op::Multiply, term, integer(static_cast<std::int64_t>(factor))));
  }
  return sum;
}

Expr Definitions::bound_of_atom(const Expr& atom, int first, bool is_upper) {
  if (!varies_from(atom, first)) return before(atom, first);
  if (is_variable(atom)) {
    const std::optional<Range>& range = range_of(atom);
    if (!range || range->direction == 0) return nullptr;
    if (is_upper != (range->direction > 0)) return bound(range->start, first, is_upper);
    return bound(binary(Op::Subtract, range->stop, integer(range->direction)), first, is_upper);
  }
  const bool selects = atom->kind == Node::Kind::Select;
  if (element_of(atom) != DType::Int64 || (!selects && !is_operation(atom, {Op::Min, Op::Max})))
    return nullptr;
  const Expr one = bound(atom->operands.end()[-2], first, is_upper);
  const Expr other = bound(atom->operands.back(), first, is_upper);
  const Op outer = is_upper ? Op::Max : Op::Min;
  if (one && other) return binary(selects ? outer : atom->op, one, other);
  if (selects || atom->op == outer) return nullptr;
  return one ? one : other;
}

}  // namespace pyker::ir
