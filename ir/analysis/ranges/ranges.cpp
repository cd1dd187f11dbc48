#include "ir/analysis/ranges/ranges.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

using Kind = Node::Kind;

/// No device's work-groups reach this.
constexpr Wide kGroupSizeLimit = 1 << 20;
/// How far back an earlier node or operation is looked for, to keep compile time linear.
constexpr std::ptrdiff_t kLookBack = 64;

template <typename Entry, typename Test>
const Entry* find_recent(const std::vector<Entry>& entries, Test&& test) {
  const auto end = entries.rbegin() + std::min(kLookBack, static_cast<std::ptrdiff_t>(entries.size()));
  const auto found = std::find_if(entries.rbegin(), end, test);
  return found == end ? nullptr : &*found;
}

template <typename Entry>
void truncate(std::vector<Entry>& entries, std::size_t size) {
  if (entries.size() > size)
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(size), entries.end());
}

/// 2 to the power of a constant shift count; 0 for any other count.
Wide shift_factor(const Linear& count) {
  return count.is_constant() && count.constant() >= 0 && count.constant() < 63 ? Wide{1} << count.constant()
                                                                               : 0;
}

}  // namespace

Ranges::Ranges(const Module& module, Assumptions& assumptions)
    : facts(assumptions),
      module_(module),
      assumptions_(assumptions),
      variables_(module.variables.size(), -1) {}

Linear Ranges::value(const Expr& expr) {
  switch (expr->kind) {
    case Kind::Constant: return wide_value(expr->constant);
    case Kind::Variable:
      if (variables_[expr->id] < 0) {
        variables_[expr->id] = static_cast<int>(forms_.size());
        forms_.push_back(anything(element_of(expr)));
      }
      return forms_[variables_[expr->id]];
    case Kind::Input:
    case Kind::WorkItem: return leaf(expr);
    default: break;
  }
  if (const auto* seen = find_recent(memo_, [&](const auto& entry) { return entry.first == expr; })) {
    return seen->second;
  }
  const Linear form = compute(expr);
  memo_.emplace_back(expr, form);
  return form;
}

Linear Ranges::unwrapped_value(const Expr& operation) {
  const Linear left = value(operation->operands[0]);
  if (operation->op == Op::Negate) return -left;
  if (operation->op == Op::Invert) return -left - 1;
  if (operation->operands.size() == 1) return Linear::unknown();
  const Linear right = value(operation->operands[1]);
  switch (operation->op) {
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply:
      if (left.is_constant()) return right * left.constant();
      return right.is_constant() ? left * right.constant() : Linear::unknown();
    case Op::ShiftLeft: return shift_factor(right) != 0 ? left * shift_factor(right) : Linear::unknown();
    default: return Linear::unknown();
  }
}

bool Ranges::cannot_wrap(const Expr& operation) {
  const Linear exact = unwrapped_value(operation);
  if (exact.known()) return fits(exact, element_of(operation));
  return operation->op == Op::Multiply &&
         Interval::of(element_of(operation))
             .contains(product_interval(value(operation->operands[0]), value(operation->operands[1])));
}

bool Ranges::fits(const Linear& form, DType type) const {
  const Interval all = Interval::of(type);
  return facts.prove(form - all.low) && facts.prove(all.high - form);
}

Linear Ranges::symbol_for(const Expr& expr, Interval interval) {
  interval = interval.meet(Interval::of(element_of(expr)));
  if (!expr->uniform || element_of(expr) == DType::UInt64) return facts.add_symbol(Level::Varying, interval);
  return facts.add_symbol(Level::Uniform, interval, cast(DType::Int64, expr));
}

Linear Ranges::compute(const Expr& expr) {
  const Interval all = Interval::of(element_of(expr));
  if (expr->kind == Kind::Select) return selection(expr);
  if (expr->kind == Kind::Cast && !abi::is_float(element_of(expr->operands[0]))) {
    const Linear operand = value(expr->operands[0]);
    if (expr->plain || fits(operand, element_of(expr))) return operand;
  } else if (expr->kind == Kind::Operation && abi::is_integer(element_of(expr))) {
    const Linear exact = unwrapped_value(expr);
    if (exact.known()) {
      // A plain shift has a count in range, but may still push bits out.
      const bool stays_in_range = (expr->plain && expr->op != Op::ShiftLeft) || fits(exact, element_of(expr));
      return stays_in_range ? exact : symbol_for(expr, all);
    }
    const Linear left = value(expr->operands.front());
    const Linear right = value(expr->operands.back());
    const Result* earlier = find_recent(results_, [&](const Result& result) {
      return result.op == expr->op && result.type == element_of(expr) && result.left == left &&
             result.right == right;
    });
    if (earlier != nullptr) return earlier->symbol;
    const Linear symbol = nonlinear(expr, left, right);
    results_.push_back({expr->op, element_of(expr), left, right, symbol});
    return symbol;
  }
  return expr->uniform ? leaf(expr) : symbol_for(expr, all);
}

Linear Ranges::leaf(const Expr& expr) {
  if (const auto known = leaves_.find(expr); known != leaves_.end()) return known->second;
  // Its symbol serves on every path.
  std::vector<Linear> path = std::exchange(facts.path, {});
  const Linear form = expr->kind == Kind::WorkItem ? work_item_query(expr) : launch_input(expr);
  facts.path = std::move(path);
  return leaves_[expr] = form;
}

Linear Ranges::launch_input(const Expr& expr) {
  using InputKind = abi::Input::Kind;
  Interval interval = Interval::of(element_of(expr));
  if (element_of(expr) == DType::UInt64) return symbol_for(expr, interval);
  if (expr->kind == Kind::Input && expr->input.kind != InputKind::Scalar) {
    const InputKind kind = expr->input.kind;
    if (kind == InputKind::GlobalOffset && assumptions_.assume(binary(Op::Equal, expr, integer(0))))
      return {0};
    // An empty launch runs nothing.
    const bool counts_items = kind == InputKind::GlobalSize || kind == InputKind::GroupCount;
    if (kind == InputKind::LocalSize) return symbol_for(expr, {1, kGroupSizeLimit});
    interval = {counts_items ? 1 : 0, abi::kSizeLimit};
    if (kind == InputKind::Stride) return symbol_for(expr, {-interval.high, interval.high});
  }
  return symbol_for(expr, facts.assume_small(cast(DType::Int64, expr), interval));
}

Linear Ranges::work_item_query(const Expr& expr) {
  if (expr->query == Query::Dimensions) return facts.add_symbol(Level::Varying, {1, abi::kMaxLaunchRank});
  using InputKind = abi::Input::Kind;
  const auto along = [&](InputKind kind) { return value(input({kind, 0, expr->id})); };
  if (expr->query == Query::GlobalId) {
    const Linear offset = along(InputKind::GlobalOffset);
    return index_between(offset, offset + along(InputKind::GlobalSize));
  }
  const bool is_local = expr->query == Query::LocalId;
  const Linear limit = along(is_local ? InputKind::LocalSize : InputKind::GroupCount) - 1;
  const Linear symbol =
      facts.add_symbol(Level::Varying, {0, is_local ? kGroupSizeLimit : Wide{abi::kSizeLimit}});
  facts.bound_above(symbol, limit);
  return symbol;
}

Linear Ranges::index_between(const Linear& begin, const Linear& end) {
  const Linear index = facts.add_symbol(Level::Index, Interval::of(DType::Int64));
  facts.bound_below(index, begin);
  facts.bound_above(index, end - 1);
  return index;
}

Linear Ranges::nonlinear(const Expr& expr, const Linear& left, const Linear& right) {
  const Interval all = Interval::of(element_of(expr));
  const auto from_zero_to = [&](std::initializer_list<Linear> limits) {
    const Linear symbol = symbol_for(expr, {0, all.high});
    for (const Linear& limit : limits) facts.bound_above(symbol, limit);
    return symbol;
  };
  const auto if_natural = [&](const Linear& form) { return facts.prove(form) ? form : Linear::unknown(); };
  switch (expr->op) {
    case Op::Multiply: return product(expr, left, right);
    case Op::FloorDivide: return quotient(expr, left, right);
    case Op::ShiftRight: return quotient(expr, left, shift_factor(right));
    case Op::Modulo:
      if (facts.prove_or_assume(right - 1)) return from_zero_to({right - 1, if_natural(left)});
      if (facts.prove(right)) return from_zero_to({right});
      break;
    case Op::BitAnd:
      if (facts.prove(left) || facts.prove(right)) return from_zero_to({if_natural(left), if_natural(right)});
      break;
    case Op::BitOr:
    case Op::BitXor:
      if (facts.prove(left) && facts.prove(right)) return from_zero_to({left + right});
      break;
    case Op::Abs:
      if (fits(-left, element_of(expr))) {
        const Case positive = case_of(left);
        const Case negative = case_of(-left);
        return from_zero_to({std::max(positive.interval.high, negative.interval.high),
                             facts.combine(Op::Max, positive.ceiling, negative.ceiling)});
      }
      break;
    case Op::Min:
    case Op::Max: {
      const Linear symbol = any_of({case_of(left), case_of(right)}, expr);
      for (const Linear& operand : {left, right}) {
        expr->op == Op::Min ? facts.bound_above(symbol, operand) : facts.bound_below(symbol, operand);
      }
      return symbol;
    }
    default: break;
  }
  return symbol_for(expr, all);
}

Interval Ranges::product_interval(const Linear& left, const Linear& right) const {
  const Interval first = facts.interval(left);
  const Interval second = facts.interval(right);
  const Interval int64 = Interval::of(DType::Int64);
  if (!int64.contains(first) || !int64.contains(second)) return facts.rough_interval(Linear::unknown());
  return product_of(first, second);
}

Linear Ranges::product(const Expr& expr, const Linear& left, const Linear& right) {
  const Interval all = Interval::of(element_of(expr));
  if (!expr->plain && !all.contains(product_interval(left, right))) return symbol_for(expr, all);
  if (expr->uniform) {
    const Linear exact = facts.combine(Op::Multiply, left, right);
    return exact.known() ? exact : symbol_for(expr, product_interval(left, right));
  }
  const Linear symbol = symbol_for(expr, product_interval(left, right));
  if (assumptions_.available() && facts.prove_or_assume(left) && facts.prove_or_assume(right)) {
    facts.bound_below(symbol, 0);
    const Linear first = facts.uniform_floor(left);
    const Linear second = facts.uniform_floor(right);
    // Two negative floors would give too high a product.
    if (facts.prove(first) || facts.prove(second))
      facts.bound_below(symbol, facts.combine(Op::Multiply, first, second));
    facts.bound_above(symbol,
                      facts.combine(Op::Multiply, facts.uniform_ceiling(left), facts.uniform_ceiling(right)));
  }
  return symbol;
}

Linear Ranges::quotient(const Expr& expr, const Linear& left, const Linear& divisor) {
  if (!facts.prove_or_assume(divisor - 1)) return symbol_for(expr, Interval::of(element_of(expr)));
  const Interval dividend = facts.interval(left);
  const Wide smallest = std::max<Wide>(facts.interval(divisor).low, 1);
  const Interval interval{dividend.low < 0 ? dividend.low / smallest - 1 : 0,
                          std::max<Wide>(dividend.high, 0) / smallest};
  // The bounds come first, because a uniform quotient can be bounded only by older symbols.
  const bool bounded = !expr->uniform && Facts::level_of(divisor) == Level::Uniform;
  const Linear floor =
      bounded ? facts.combine(Op::FloorDivide, facts.uniform_floor(left), divisor) : Linear::unknown();
  const Linear ceiling =
      bounded ? facts.combine(Op::FloorDivide, facts.uniform_ceiling(left), divisor) : Linear::unknown();
  const Linear symbol = symbol_for(expr, interval);
  facts.bound_below(symbol, floor);
  facts.bound_above(symbol, ceiling);
  if (dividend.low >= 0) facts.bound_above(symbol, left);
  return symbol;
}

Linear Ranges::selection(const Expr& expr) {
  std::vector<Case> cases;
  for (const bool truth : {true, false}) {
    const Mark start = mark();
    assume(expr->operands[0], truth);
    cases.push_back(case_of(value(expr->operands[truth ? 1 : 2]), start.facts));
    rewind(start);
  }
  return any_of(cases, expr);
}

Ranges::Case Ranges::case_of(const Linear& form, std::size_t kept) {
  return {facts.interval(form), facts.uniform_floor(form, kept), facts.uniform_ceiling(form, kept)};
}

Linear Ranges::any_of(const std::vector<Case>& cases, const Expr& expr) {
  Case all = cases.front();
  for (const Case& other : std::span(cases).subspan(1)) {
    all = {all.interval.hull(other.interval), facts.combine(Op::Min, all.floor, other.floor),
           facts.combine(Op::Max, all.ceiling, other.ceiling)};
  }
  const Linear symbol = symbol_for(expr, all.interval);
  facts.bound_below(symbol, all.floor);
  facts.bound_above(symbol, all.ceiling);
  return symbol;
}

std::vector<Linear> Ranges::goals(const Expr& comparison, bool truth) {
  if (comparison->kind != Kind::Operation || !abi::is_comparison(comparison->op)) return {};
  const Type type = comparison->operands[0]->type;
  if (!abi::is_integer(type.element) || type.lanes != 1) return {};
  const Linear excess = value(comparison->operands[0]) - value(comparison->operands[1]);
  switch (comparison->op) {
    case Op::Less: return {truth ? -excess - 1 : excess};
    case Op::LessEqual: return {truth ? -excess : excess - 1};
    case Op::Greater: return {truth ? excess - 1 : -excess};
    case Op::GreaterEqual: return {truth ? excess : -excess - 1};
    default: break;
  }
  if (truth == (comparison->op == Op::Equal)) return {excess, -excess};
  if (facts.prove(excess)) return {excess - 1};
  if (facts.prove(-excess)) return {-excess - 1};
  return {};
}

void Ranges::assume(const Expr& condition, bool truth) {
  if (is_operation(condition, Op::Not)) return assume(condition->operands[0], !truth);
  if (is_operation(condition, truth ? Op::And : Op::Or)) {
    for (const Expr& part : condition->operands) assume(part, truth);
    return;
  }
  for (const Linear& goal : goals(condition, truth)) {
    if (!goal.terms().empty()) facts.path.push_back(goal);
  }
}

void Ranges::assign(const Expr& variable, const Linear& form) {
  variables_[variable->id] = static_cast<int>(forms_.size());
  forms_.push_back(form);
  memo_.clear();
}

void Ranges::rewind(const Mark& mark) {
  truncate(facts.path, mark.facts);
  truncate(results_, mark.results);
  truncate(memo_, mark.memo);
}

void Ranges::restore_variables(const Path& path) {
  variables_ = path.variables;
  memo_.clear();
}

void Ranges::join(const Mark& start, std::vector<Path> paths) {
  rewind(start);
  restore_variables(paths.front());
  if (paths.size() == 1) {
    facts.path = std::move(paths.front().facts);
    return;
  }
  for (std::size_t id = 0; id < variables_.size(); ++id) {
    int& place = variables_[id];
    bool differs = false;
    // A path that has no value for a variable does not go on to read it.
    for (const Path& path : paths) {
      const int other = path.variables[id];
      if (place < 0) place = other;
      differs = differs || (other >= 0 && other != place && !(forms_[other] == forms_[place]));
    }
    if (!differs) continue;
    std::vector<Case> cases;
    for (Path& path : paths) {
      if (path.variables[id] < 0) continue;
      std::swap(facts.path, path.facts);
      cases.push_back(case_of(forms_[path.variables[id]], start.facts));
      std::swap(facts.path, path.facts);
    }
    const Expr joined = variable(static_cast<int>(id), module_.variables[id].type);
    assign(joined, any_of(cases, joined));
  }
}

}  // namespace pyker::ir
