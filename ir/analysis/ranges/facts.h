// Inequalities between symbols, and proofs from them.
//
// A symbol is an integer that never changes. Symbols are ordered, by level and then by age, and each fact
// bounds its highest symbol by lower ones. So a goal is attacked by replacing its highest symbol with a
// bound, again and again, until its sign is plain or only symbols that the host can see are left.
#pragma once

#include <limits>
#include <vector>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/analysis/ranges/linear.h"

namespace pyker::ir {

enum class Level : std::uint8_t {
  Uniform,  // The host can evaluate it.
  Index,    // An index of the launch.
  Varying,
};

class Facts {
 public:
  explicit Facts(Assumptions& assumptions) : assumptions_(assumptions) {}

  /// `expr` is the int64 expression for a Uniform symbol. Its interval and bounds may rest on `path`.
  Linear add_symbol(Level level, Interval interval, Expr expr = nullptr);
  /// Records `symbol >= bound` for as long as the symbol is used. `bound` has only lower symbols.
  void bound_below(const Linear& symbol, const Linear& bound) { attach(symbol, symbol - bound); }
  void bound_above(const Linear& symbol, const Linear& bound) { attach(symbol, bound - symbol); }

  /// Forms that are at least 0 on the way to the current statement.
  std::vector<Linear> path;

  static constexpr std::size_t kWholePath = std::numeric_limits<std::size_t>::max();

  /// The level of the form's highest symbol.
  static Level level_of(const Linear& form);

  /// From the symbols' own intervals alone.
  Interval rough_interval(const Linear& form) const;
  Interval interval(const Linear& form) const;

  /// Whether `goal >= 0` in every launch.
  bool prove(const Linear& goal) const;
  /// As `prove`, but it may add a guard to the launch. `is_check` says that the goal keeps an error away.
  bool prove_or_assume(const Linear& goal, bool is_check = false);

  /// Forms with no symbol above `level`, each at most `form`. The better ones tend to come first. What is
  /// known of their symbols stays true when `path` is cut back to its first `kept` facts.
  std::vector<Linear> lower_bounds(const Linear& form, Level level, std::size_t kept = kWholePath) const;

  /// One such uniform form that is at most, or at least, `form`.
  Linear uniform_floor(const Linear& form, std::size_t kept = kWholePath);
  Linear uniform_ceiling(const Linear& form, std::size_t kept = kWholePath) {
    return -uniform_floor(-form, kept);
  }

  /// A uniform form for the exact result of Min, Max, Multiply, or FloorDivide by a positive number, on two
  /// uniform forms. Unknown if the host's arithmetic could overflow.
  Linear combine(Op op, const Linear& left, const Linear& right);

  /// The int64 expression for a uniform form; null if it could overflow.
  Expr to_expr(const Linear& form) const;

  /// `interval`, narrowed to the small numbers if the launch may be assumed to keep `uniform` among them.
  Interval assume_small(const Expr& uniform, Interval interval);

 private:
  struct Symbol {
    Interval interval;
    Expr expr;
    std::vector<Linear> facts;
    /// How much of `path` these may rest on. Elsewhere the host's value for `expr` may break them.
    std::size_t premises = 0;
  };

  const Symbol& symbol(int key) const;
  void attach(const Linear& symbol, const Linear& fact);
  std::size_t premises_of(const Linear& form) const;
  /// The condition `form >= 0`, for a uniform form; null if it could overflow.
  Expr to_condition(const Linear& form) const;

  /// Calls `visit` on `form` and on lower bounds of it, depth first.
  template <typename Visit>
  bool descend(const Linear& form, int& budget, Visit& visit) const;

  Assumptions& assumptions_;
  std::vector<Symbol> symbols_;
};

}  // namespace pyker::ir
