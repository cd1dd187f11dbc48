#include "ir/analysis/ranges/facts.h"

#include <algorithm>

#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

// A symbol's key is its level, then its place in the table, so that Linear's order is the symbols' order.
constexpr int kLevelShift = 28;
constexpr int kPlaceMask = (1 << kLevelShift) - 1;

/// Steps in one search. It keeps compile time linear; giving up only costs speed.
constexpr int kSearchBudget = 48;
/// Only the nearest facts of the path are searched, for the same reason.
constexpr std::size_t kNearestFacts = 64;
constexpr std::size_t kMostBounds = 3;
/// A bound beyond this comes from a type's limits, and says nothing useful about a launch.
constexpr Wide kUsefulBound = Wide{1} << 40;

enum class Step : std::uint8_t { Deeper, Aside, Stop };

Interval combine_intervals(Op op, Interval left, Interval right) {
  if (op == Op::Min) return {std::min(left.low, right.low), std::min(left.high, right.high)};
  if (op == Op::Max) return {std::max(left.low, right.low), std::max(left.high, right.high)};
  if (op == Op::Multiply) return product_of(left, right);
  const Wide least = std::max<Wide>(right.low, 1);
  const Wide most = std::max(right.high, least);
  const auto [low, high] = std::minmax({floor_divide(left.low, least), floor_divide(left.low, most),
                                        floor_divide(left.high, least), floor_divide(left.high, most)});
  return {low, high};
}

}  // namespace

Linear Facts::add_symbol(Level level, Interval interval, Expr expr) {
  // Only a uniform fact can say anything of a uniform value.
  std::size_t premises = level == Level::Uniform ? path.size() : 0;
  while (premises > 0 && path.size() - premises < kNearestFacts &&
         level_of(path[premises - 1]) != Level::Uniform)
    --premises;
  symbols_.push_back({interval, std::move(expr), {}, premises});
  return Linear::of_symbol(static_cast<int>(level) << kLevelShift | static_cast<int>(symbols_.size() - 1));
}

const Facts::Symbol& Facts::symbol(int key) const { return symbols_[key & kPlaceMask]; }

void Facts::attach(const Linear& symbol, const Linear& fact) {
  const int key = symbol.leading().symbol;
  if (fact.terms().empty() || fact.leading().symbol != key) return;
  Symbol& entry = symbols_[key & kPlaceMask];
  const bool from_below = fact.leading().coefficient > 0;
  const Interval bound = rough_interval(from_below ? symbol - fact : symbol + fact);
  if (from_below) {
    entry.interval.low = std::max(entry.interval.low, bound.low);
  } else {
    entry.interval.high = std::min(entry.interval.high, bound.high);
  }
  if (fact.terms().size() > 1) entry.facts.push_back(fact);
}

std::size_t Facts::premises_of(const Linear& form) const {
  std::size_t premises = 0;
  for (const Linear::Term& term : form.terms()) premises = std::max(premises, symbol(term.symbol).premises);
  return premises;
}

Level Facts::level_of(const Linear& form) {
  if (!form.known()) return Level::Varying;
  return form.is_constant() ? Level::Uniform : static_cast<Level>(form.leading().symbol >> kLevelShift);
}

Interval Facts::rough_interval(const Linear& form) const {
  if (!form.known()) return {-(Wide{1} << 100), Wide{1} << 100};
  Interval sum{form.constant(), form.constant()};
  for (const auto [key, coefficient] : form.terms()) {
    const Interval range = symbol(key).interval;
    sum.low += coefficient * (coefficient > 0 ? range.low : range.high);
    sum.high += coefficient * (coefficient > 0 ? range.high : range.low);
  }
  return sum;
}

template <typename Visit>
bool Facts::descend(const Linear& form, int& budget, Visit& visit) const {
  if (!form.known() || --budget < 0) return false;
  const Step step = visit(form);
  if (step != Step::Deeper || form.is_constant()) return step == Step::Stop;
  const Linear::Term top = form.leading();
  const auto through = [&](const Linear& fact) {
    if (fact.terms().empty() || fact.leading().symbol != top.symbol) return false;
    const int multiple = top.coefficient / fact.leading().coefficient;
    return multiple > 0 && multiple * fact.leading().coefficient == top.coefficient &&
           descend(form - fact * multiple, budget, visit);
  };
  const Symbol& entry = symbol(top.symbol);
  const auto nearest = static_cast<std::ptrdiff_t>(std::min(path.size(), kNearestFacts));
  const Linear alone = Linear::of_symbol(top.symbol);
  return std::any_of(path.rbegin(), path.rbegin() + nearest, through) ||
         std::any_of(entry.facts.begin(), entry.facts.end(), through) ||
         through(top.coefficient > 0 ? alone - entry.interval.low : entry.interval.high - alone);
}

Interval Facts::interval(const Linear& form) const {
  const auto lowest = [&](const Linear& start) {
    Wide best = rough_interval(start).low;
    auto visit = [&](const Linear& bound) {
      best = std::max(best, rough_interval(bound).low);
      return Step::Deeper;
    };
    int budget = kSearchBudget;
    descend(start, budget, visit);
    return best;
  };
  return {lowest(form), -lowest(-form)};
}

bool Facts::prove(const Linear& goal) const {
  auto visit = [&](const Linear& bound) {
    const Interval range = rough_interval(bound);
    return range.low >= 0 ? Step::Stop : range.high < 0 ? Step::Aside : Step::Deeper;
  };
  int budget = kSearchBudget;
  return descend(goal, budget, visit);
}

bool Facts::prove_or_assume(const Linear& goal, bool is_check) {
  if (prove(goal)) return true;
  if (!assumptions_.available()) return false;
  Expr any_holds = boolean(false);
  for (const Linear& bound : lower_bounds(goal, Level::Uniform)) {
    // A bound from the limits of a type, or of the small numbers, holds of no real launch.
    if (bound.constant() <= -kSmallLimit / 2 || prove(-bound - 1)) continue;
    if (const Expr condition = to_condition(bound)) any_holds = binary(Op::Or, any_holds, condition);
  }
  return is_check ? assumptions_.assume_no_error(any_holds) : assumptions_.assume(any_holds);
}

std::vector<Linear> Facts::lower_bounds(const Linear& form, Level level, std::size_t kept) const {
  std::vector<Linear> bounds;
  auto visit = [&](const Linear& bound) {
    if (level_of(bound) > level || premises_of(bound) > kept) return Step::Deeper;
    const Interval range = rough_interval(bound);
    if (range.high < -kUsefulBound) return Step::Aside;
    for (Linear& earlier : bounds) {
      const Interval gain = rough_interval(bound - earlier);
      if (gain.low > 0 || (gain.low == 0 && gain.high > 0)) earlier = bound;
      if (gain.low >= 0 || gain.high <= 0) return Step::Aside;
    }
    bounds.push_back(bound);
    return bounds.size() == kMostBounds ? Step::Stop : Step::Aside;
  };
  int budget = kSearchBudget;
  descend(form, budget, visit);
  return bounds;
}

Linear Facts::uniform_floor(const Linear& form, std::size_t kept) {
  Linear best = Linear::unknown();
  for (const Linear& bound : lower_bounds(form, Level::Uniform, kept)) {
    const Linear better = best.known() ? combine(Op::Max, best, bound) : bound;
    if (better.known()) best = better;
  }
  return best;
}

Linear Facts::combine(Op op, const Linear& left, const Linear& right) {
  if (level_of(left) != Level::Uniform || level_of(right) != Level::Uniform) return Linear::unknown();
  if (op == Op::Multiply && (left.is_constant() || right.is_constant())) {
    return left.is_constant() ? right * left.constant() : left * right.constant();
  }
  if (op == Op::Min || op == Op::Max) {
    const Interval difference = rough_interval(left - right);
    if (difference.low >= 0) return op == Op::Max ? left : right;
    if (difference.high <= 0) return op == Op::Max ? right : left;
  }
  // Only guards can make use of the symbols below.
  if (!assumptions_.available()) return Linear::unknown();
  const Expr first = to_expr(left);
  const Expr second = to_expr(right);
  if (!first || !second) return Linear::unknown();
  Interval range = combine_intervals(op, rough_interval(left), rough_interval(right));
  const Expr result = binary(op, first, second);
  constexpr int kLargestFormula = 100;
  if (!Interval::of(DType::Int64).contains(range) || result->size > kLargestFormula) return Linear::unknown();
  if (const auto value = integer_value(result)) return {*value};
  if (op == Op::Multiply) range = assume_small(result, range);
  const Linear combined = add_symbol(Level::Uniform, range, result);
  // Only a division takes more from the path than its operands do: the divisor's sign.
  if (op != Op::FloorDivide) symbols_.back().premises = std::max(premises_of(left), premises_of(right));
  for (const Linear* operand : {&left, &right}) {
    if (op == Op::Min) bound_above(combined, *operand);
    if (op == Op::Max) bound_below(combined, *operand);
  }
  return combined;
}

Expr Facts::to_expr(const Linear& form) const {
  // Wrapping on the way does no harm if the end result fits.
  const Interval all = Interval::of(DType::Int64);
  if (level_of(form) != Level::Uniform || !all.contains(rough_interval(form))) return nullptr;
  Expr sum = integer(0);
  for (const int sign : {1, -1}) {
    for (const auto [key, coefficient] : form.terms()) {
      if (coefficient * sign < 0) continue;
      const Expr term = binary(Op::Multiply, integer(std::int64_t{coefficient} * sign), symbol(key).expr);
      sum = binary(sign > 0 ? Op::Add : Op::Subtract, sum, term);
    }
  }
  const bool negative = form.constant() < 0;
  return binary(negative ? Op::Subtract : Op::Add, sum,
                integer(static_cast<std::int64_t>(negative ? -form.constant() : form.constant())));
}

Expr Facts::to_condition(const Linear& form) const {
  // Each side keeps its positive terms, which reads better and cannot overflow where one term stands alone.
  Linear larger(std::max<Wide>(form.constant(), 0));
  for (const auto [key, coefficient] : form.terms()) {
    if (coefficient > 0) larger = larger + Linear::of_symbol(key) * coefficient;
  }
  const Expr left = to_expr(larger - form);
  const Expr right = to_expr(larger);
  return left && right ? binary(Op::LessEqual, left, right) : nullptr;
}

Interval Facts::assume_small(const Expr& uniform, Interval interval) {
  constexpr Interval kSmall{-kSmallLimit + 1, kSmallLimit - 1};
  if (!assumptions_.available() || kSmall.contains(interval)) return interval;
  Expr small = binary(Op::Less, uniform, integer(kSmallLimit));
  if (interval.low < kSmall.low)
    small = binary(Op::And, binary(Op::Less, integer(-kSmallLimit), uniform), small);
  return assumptions_.assume(small) ? interval.meet(kSmall) : interval;
}

}  // namespace pyker::ir
