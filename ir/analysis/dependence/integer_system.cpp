#include "ir/analysis/dependence/integer_system.h"

#include <map>
#include <optional>
#include <utility>

#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

using System = std::vector<Constraint>;

/// The sum of two products of such numbers still fits in a Wide.
constexpr Wide kLargest = Wide{1} << 62;

Constraint weighted_sum(const Constraint& first, Wide weight, const Constraint& second, Wide second_weight) {
  Constraint sum = first;
  for (std::size_t place = 0; place < sum.coefficients.size(); ++place)
    sum.coefficients[place] = first.coefficients[place] * weight + second.coefficients[place] * second_weight;
  sum.constant = first.constant * weight + second.constant * second_weight;
  return sum;
}

/// Divides each constraint by its coefficients' divisor, and drops those with no unknown.
std::optional<Solvable> normalise(System& system) {
  System kept;
  for (Constraint& row : system) {
    Wide divisor = 0;
    for (const Wide coefficient : row.coefficients) divisor = common_divisor(coefficient, divisor);
    if (divisor == 0) {
      if (row.is_equation ? row.constant != 0 : row.constant < 0) return Solvable::No;
      continue;
    }
    if (row.is_equation && row.constant % divisor != 0) return Solvable::No;
    row.constant = floor_divide(row.constant, divisor);
    for (Wide& coefficient : row.coefficients) {
      coefficient /= divisor;
      if (magnitude(coefficient) > kLargest) return Solvable::Unknown;
    }
    if (magnitude(row.constant) > kLargest) return Solvable::Unknown;
    kept.push_back(std::move(row));
  }
  system = std::move(kept);
  return std::nullopt;
}

/// Solves the equation for an unknown if it can. Otherwise changes unknowns, as a step of Euclid's algorithm.
void reduce_equation(System& system, const Constraint& equation) {
  const std::vector<Wide>& own = equation.coefficients;
  const auto size = [](Wide coefficient) { return coefficient == 0 ? 2 * kLargest : magnitude(coefficient); };
  const std::size_t least = std::ranges::min_element(own, {}, size) - own.begin();
  for (Constraint& row : system) {
    const Wide factor = row.coefficients[least];
    if (magnitude(own[least]) == 1) {
      row = weighted_sum(row, 1, equation, -factor * own[least]);
      continue;
    }
    for (std::size_t place = 0; place < own.size(); ++place) {
      if (place != least) row.coefficients[place] -= factor * floor_divide(own[place], own[least]);
    }
  }
}

/// Keeps the tightest of parallel inequalities, and makes an equation of two that meet. False if two clash.
bool merge_parallel(System& system) {
  std::map<std::vector<Wide>, Wide> tightest;
  for (Constraint& row : system) {
    Wide& constant = tightest.try_emplace(std::move(row.coefficients), row.constant).first->second;
    constant = std::min(constant, row.constant);
  }
  system.clear();
  for (const auto& [coefficients, constant] : tightest) {
    std::vector<Wide> opposite = coefficients;
    for (Wide& coefficient : opposite) coefficient = -coefficient;
    const auto other = tightest.find(opposite);
    const Wide room = other == tightest.end() ? 1 : constant + other->second;
    if (room < 0) return false;
    system.push_back({coefficients, constant, room == 0});
  }
  return true;
}

/// The bounds that a system puts on one unknown.
struct Bounds {
  std::size_t place = 0;
  std::size_t pairs = 0;
  Wide steepest_lower = 0;
  Wide steepest_upper = 0;

  /// Then every solution without the unknown extends to one with it.
  bool is_exact() const { return std::min(steepest_lower, steepest_upper) <= 1; }
  std::pair<Wide, std::size_t> cost() const {
    return {is_exact() ? 0 : std::max(steepest_lower, steepest_upper), pairs};
  }
};

Bounds cheapest_unknown(const System& system) {
  std::optional<Bounds> best;
  for (std::size_t place = 0; place < system[0].coefficients.size(); ++place) {
    Bounds bounds{place};
    std::size_t lower = 0;
    std::size_t upper = 0;
    for (const Constraint& row : system) {
      const Wide coefficient = row.coefficients[place];
      if (coefficient != 0) ++(coefficient > 0 ? lower : upper);
      bounds.steepest_lower = std::max(bounds.steepest_lower, coefficient);
      bounds.steepest_upper = std::max(bounds.steepest_upper, -coefficient);
    }
    bounds.pairs = lower * upper;
    if (lower + upper > 0 && (!best || bounds.cost() < best->cost())) best = bounds;
  }
  return best.value_or(Bounds{});
}

/// The system without one unknown. With `is_dark`, each pair of bounds must leave room for an integer.
System shadow(const System& system, std::size_t place, bool is_dark) {
  System rest;
  for (const Constraint& lower : system) {
    const Wide rise = lower.coefficients[place];
    if (rise == 0) rest.push_back(lower);
    if (rise <= 0) continue;
    for (const Constraint& upper : system) {
      const Wide fall = -upper.coefficients[place];
      if (fall <= 0) continue;
      rest.push_back(weighted_sum(lower, fall, upper, rise));
      if (is_dark) rest.back().constant -= (rise - 1) * (fall - 1);
    }
  }
  return rest;
}

/// A solution between the two shadows lies close to one of the lower bounds.
Solvable solve_inexactly(const System& system, const Bounds& bounds, std::int64_t& budget) {
  if (solve(shadow(system, bounds.place, false), budget) == Solvable::No) return Solvable::No;
  Solvable answer = solve(shadow(system, bounds.place, true), budget);
  for (const Constraint& lower : system) {
    const Wide rise = lower.coefficients[bounds.place];
    const Wide fall = bounds.steepest_upper;
    for (Wide gap = 0; rise > 0 && gap <= floor_divide(rise * fall - rise - fall, fall); ++gap) {
      if (answer == Solvable::Yes) return answer;
      if (budget <= 0) return Solvable::Unknown;
      System splinter = system;
      splinter.push_back({lower.coefficients, lower.constant - gap, true});
      answer = std::max(answer, solve(std::move(splinter), budget));
    }
  }
  return answer;
}

}  // namespace

Solvable solve(System system, std::int64_t& budget) {
  const auto first_equation = [&] { return std::ranges::find(system, true, &Constraint::is_equation); };
  while (true) {
    constexpr std::int64_t kColumnsInOneStep = 64;
    const std::int64_t columns = system.empty() ? 0 : std::ssize(system.front().coefficients);
    budget -= (std::ssize(system) + 1) * (1 + columns / kColumnsInOneStep);
    if (budget <= 0) return Solvable::Unknown;
    if (const auto answer = normalise(system)) return *answer;
    if (system.empty()) return Solvable::Yes;
    if (first_equation() == system.end() && !merge_parallel(system)) return Solvable::No;
    if (const auto equation = first_equation(); equation != system.end()) {
      reduce_equation(system, Constraint(*equation));
      continue;
    }
    const Bounds bounds = cheapest_unknown(system);
    if (static_cast<std::int64_t>(bounds.pairs) > budget) return Solvable::Unknown;
    if (!bounds.is_exact()) return solve_inexactly(system, bounds, budget);
    system = shadow(system, bounds.place, false);
  }
}

}  // namespace pyker::ir
