// What is known of the integers at one point of a function. RangeWalker moves that point.
#pragma once

#include <utility>
#include <vector>

#include "ir/analysis/ranges/facts.h"
#include "ir/module.h"

namespace pyker::ir {

class Ranges {
 private:
  /// An operation that was given a symbol, so that the same operation gets the same one again.
  struct Result {
    Op op;
    DType type;
    Linear left;
    Linear right;
    Linear symbol;
  };

 public:
  /// All that depends on the way taken to this point.
  struct Path {
    std::vector<Linear> facts;
    std::vector<int> variables;
  };

  /// Where a path stood, to come back to after looking down one side of a condition.
  struct Mark {
    std::size_t facts;
    std::size_t results;
    std::size_t memo;
  };

  Ranges(const Module& module, Assumptions& assumptions);

  Facts facts;

  /// The exact value of an integer expression. What is not linear gets a symbol, with the bounds it has.
  Linear value(const Expr& expr);
  /// The result that the operation would have if it could not wrap; unknown if it is not linear.
  Linear unwrapped_value(const Expr& operation);
  /// Whether an Add, Subtract, Multiply or Negate stays within its type.
  bool cannot_wrap(const Expr& operation);
  bool fits(const Linear& form, DType type) const;

  /// Forms that are all at least 0 exactly when a comparison of integers has the outcome `truth`. Empty for
  /// any other expression, and for an outcome that says only that two values differ.
  std::vector<Linear> goals(const Expr& comparison, bool truth);
  void assume(const Expr& condition, bool truth);

  void assign(const Expr& variable, const Linear& form);
  /// A symbol that may be anything of its type.
  Linear anything(DType type) { return facts.add_symbol(Level::Varying, Interval::of(type)); }
  /// A symbol for the numbers from `begin` up to `end`.
  Linear index_between(const Linear& begin, const Linear& end);

  Mark mark() const { return {facts.path.size(), results_.size(), memo_.size()}; }
  void rewind(const Mark& mark);
  Path path() const { return {facts.path, variables_}; }
  void restore_variables(const Path& path);
  /// Goes on from where all of `paths`, which began at `start`, meet.
  void join(const Mark& start, std::vector<Path> paths);

 private:
  /// One of the values that a joined symbol may have, with its bounds on the way there.
  struct Case {
    Interval interval;
    Linear floor;
    Linear ceiling;
  };

  /// The form's bounds where only the first `kept` facts of the path hold.
  Case case_of(const Linear& form, std::size_t kept = Facts::kWholePath);
  Linear any_of(const std::vector<Case>& cases, const Expr& expr);
  Linear symbol_for(const Expr& expr, Interval interval);
  Linear compute(const Expr& expr);
  Linear leaf(const Expr& expr);
  Linear launch_input(const Expr& expr);
  Linear work_item_query(const Expr& expr);
  Linear nonlinear(const Expr& expr, const Linear& left, const Linear& right);
  Interval product_interval(const Linear& left, const Linear& right) const;
  Linear product(const Expr& expr, const Linear& left, const Linear& right);
  Linear quotient(const Expr& expr, const Linear& left, const Linear& divisor);
  Linear selection(const Expr& expr);

  const Module& module_;
  Assumptions& assumptions_;
  /// The place of each variable's value in `forms_`, or -1.
  std::vector<int> variables_;
  std::vector<Linear> forms_;
  ExprMap<Linear> leaves_;
  std::vector<Result> results_;
  /// Nodes seen since a variable last changed.
  std::vector<std::pair<Expr, Linear>> memo_;
};

}  // namespace pyker::ir
