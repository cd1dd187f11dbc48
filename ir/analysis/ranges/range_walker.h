// The base of the passes that rewrite expressions by what is known of their integers.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "ir/analysis/ranges/ranges.h"

namespace pyker::ir {

/// Walks statements in order, keeping `ranges` true of the current point. It drops the branches, loops and
/// checks whose conditions become constant, and what can no longer be reached.
class RangeWalker {
 public:
  RangeWalker(Module& module, Assumptions& assumptions) : module(module), ranges(module, assumptions) {}
  virtual ~RangeWalker() = default;

  /// Walks every function, and the kernel.
  void run();

 protected:
  /// What should stand for `node`, whose operands have been rewritten.
  virtual Expr rewrite_node(const Expr& node) = 0;
  /// What should stand for the condition of a Check.
  virtual Expr rewrite_check(const Expr& condition) { return rewrite(condition); }
  /// Called for each value that an integer variable takes; for a counter, with both ends of its range.
  virtual void note_value(const Expr& /*variable*/, const Linear& /*value*/) {}
  /// Called inside a Parallel, whose indices have their ranges.
  virtual void walk_parallel_bodies(Stmt& parallel);

  Expr rewrite(const Expr& expr);
  /// Walks a block that may not run, and forgets what was learnt there.
  void walk_aside(Block& block, const std::function<void()>& at_end = {});

  Module& module;
  Ranges ranges;

 private:
  /// Each returns whether control can reach the end.
  bool walk(Block& block);
  bool walk(Stmt& stmt, Block& output);
  bool walk_if(Stmt& stmt, Block& output);
  bool walk_scope(Stmt& stmt);
  void walk_while(Stmt& stmt);
  void walk_for(Stmt& stmt);
  void walk_parallel(Stmt& stmt);
  /// Its bounds may vary, and it may accumulate.
  void walk_program_nest(Stmt& stmt);

  Expr rewrite_assuming(const Expr& expr, const Expr& condition, bool truth);
  void set(const Expr& variable, const Linear& value);
  void forget_what_changes(const Block& loop_body);
  /// At the end of a loop's body: the int32 variables that every iteration leaves at one constant. Such a tag
  /// says that a sum which began as a Python number has become a NumPy one.
  std::vector<std::pair<Expr, Linear>> tags_left_by(const Block& loop_body);

  std::map<int, std::vector<Ranges::Path>> leaves_;
  bool has_dropped_branch_ = false;
};

}  // namespace pyker::ir
