// Which handles of a program may be for the same memory. `number_values` has run.
#pragma once

#include <map>

#include "ir/analysis/program/handles.h"

namespace pyker::ir {

/// It follows the flow of control, so two arrays that a loop swaps are still known to be apart.
class Aliases {
 public:
  explicit Aliases(const Module& module);

  bool is_handle(const Expr& expr) const {
    return expr->kind == Node::Kind::Variable && numbers_.contains(expr->id);
  }
  /// At a place where both can be read.
  bool may_alias(const Expr& first, const Expr& second) const;

 private:
  /// For each handle, those that it may alias now. Empty where control cannot come.
  using State = std::vector<IdSet>;

  void walk(const Block& block, State& state);
  void walk_loop(const Stmt& loop, State& state);
  void walk_invoke(const Stmt& stmt, State& state);
  /// The handles among the words, with all that they may alias.
  IdSet closure(const std::vector<Expr>& words, const State& state) const;
  void define(int handle, IdSet aliases, State& state);
  static bool join(State& state, const State& other);

  const Module& module_;
  /// Of the variables that are handles, from 1 in the order of definition. 0 stands for what Python keeps.
  std::map<int, int> numbers_;
  std::map<int, int> arguments_;
  State at_definition_;
  std::map<const Stmt*, State> heads_;
  std::map<int, State> leaves_;
  State breaks_;
  State continues_;
};

}  // namespace pyker::ir
