// What the variables of a program stand for, once `number_values` has run.
//
// Each variable that an expression reads then has one definition, which comes before the read in the same
// block or in one around it. The others only carry values out of branches and round loops: they are copied,
// assigned and accumulated.
#pragma once

#include <optional>

#include "ir/analysis/dependence/index_space.h"
#include "ir/expr_map.h"
#include "ir/module.h"

namespace pyker::ir {

class Definitions {
 public:
  struct Range {
    Expr start;
    Expr stop;
    /// The sign of the step, or 0 if that is not known.
    int direction = 1;
  };

  Definitions() = default;
  explicit Definitions(const Block& block) { add(block); }

  void add(const Block& block);
  /// Takes in the statement's own targets, which come after all the others.
  void add_targets(const Stmt& stmt);

  /// The variable's number in the order of definition.
  int position(const Expr& variable) const { return entry(variable).position; }
  /// What the next variable to be defined gets.
  int next_position() const { return count_; }
  /// Null unless the variable holds an expression that gives the same anywhere.
  const Expr& value_of(const Expr& variable) const { return entry(variable).value; }
  const std::optional<Range>& range_of(const Expr& counter) const { return entry(counter).range; }

  /// An int64 as a sum of atoms, through the definitions. Only two that have no loads can be compared so.
  Affine affine(const Expr& expr);
  Expr expression_of(const Affine& form) const;
  const Expr& atom(int symbol) const { return atoms_[symbol]; }

  /// Whether the value reads memory, or a variable from the position `first` on that holds no plain
  /// expression.
  bool varies_from(const Expr& expr, int first) const;
  /// Whether the value follows the variable, through the definitions.
  bool depends_on(const Expr& expr, const Expr& variable) const;
  /// The same value in the variables from before `first`. It must not vary from there.
  Expr before(const Expr& expr, int first) const;
  /// A number in the variables from before `first` that the int64 never exceeds; null if none is found.
  Expr upper_bound(const Expr& expr, int first) { return bound(expr, first, true); }

 private:
  struct Entry {
    int position = -1;
    Expr value;
    std::optional<Range> range;
    std::optional<Affine> affine;
  };

  const Entry& entry(const Expr& variable) const;
  Expr bound(const Expr& expr, int first, bool is_upper);
  Expr bound_of_atom(const Expr& atom, int first, bool is_upper);

  std::vector<Entry> entries_;
  int count_ = 0;
  std::vector<Expr> atoms_;
  ExprMap<int> symbols_;
};

inline bool is_variable(const Expr& expr) { return expr->kind == Node::Kind::Variable; }

}  // namespace pyker::ir
