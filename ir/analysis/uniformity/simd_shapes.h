// How the values and the control flow of a loop's body differ between SIMD lanes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

class ShapeAnalysis {
 public:
  /// Among the lanes that are active.
  enum class Shape : std::uint8_t {
    Uniform,
    Consecutive,  // Each lane has 1 more than the one before it.
    Varying,
  };

  /// `loop` is a For with independent iterations. Of what it assigns, only `totals` outlives an iteration.
  ShapeAnalysis(const Module& module, const Stmt& loop, const std::vector<Expr>& totals = {});

  Shape shape_of(const Expr& expr) const;
  /// Whether some lanes may go on inside an If, a loop or a Scope without the others.
  bool diverges(const Stmt& stmt) const { return divergent_.contains(&stmt); }
  /// The loop or Scope that a jump is for, if only some lanes take it; else null.
  const Stmt* masked_target(const Stmt& jump) const;
  /// Whether lanes that start the statement may jump to somewhere beyond it, leaving others behind.
  bool loses_lanes(const Stmt& stmt) const { return losing_.contains(&stmt); }
  /// Whether an inactive lane may need the old value of the assignment's target.
  bool keeps_inactive_lanes(const Stmt& assignment) const { return sparing_.contains(&assignment); }

 private:
  /// Of statements, numbered as they are written.
  struct Range {
    int first = 0;
    int last = 0;
  };

  void number(const Block& block);
  void visit(const Block& block, Range region);
  void visit_jump(const Stmt& jump);
  void join(const Expr& variable, Shape shape);
  void mark_divergent(const Stmt& stmt);
  Range range_of(const Block& block) const;

  const Module& module_;
  std::map<const Stmt*, Range> ranges_;
  std::map<int, Range> mentions_;
  std::map<int, Shape> shapes_;
  std::set<const Stmt*> divergent_;
  std::set<const Stmt*> losing_;
  std::set<const Stmt*> sparing_;
  std::map<const Stmt*, const Stmt*> targets_;
  std::vector<const Stmt*> enclosing_;
  int count_ = 0;
  bool has_changed_ = true;
};

}  // namespace pyker::ir
