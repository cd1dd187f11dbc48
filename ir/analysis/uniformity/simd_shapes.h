// How the values and the control flow of a loop's body differ between neighbouring iterations.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

/// The sum of a load's indices times their strides.
Expr address_of(const Expr& load);

class LaneAnalysis {
 public:
  /// Among the lanes that are running.
  enum class Shape : std::uint8_t {
    Same,
    Consecutive,  // Each lane has 1 more than the one before it.
    Varying,
  };

  /// `loop` is a For with independent iterations. Of what it assigns, only `totals` outlives an iteration.
  LaneAnalysis(const Module& module, const Stmt& loop, const std::vector<Expr>& totals = {});

  Shape shape_of(const Expr& expr) const;
  /// For an If, a loop or a Scope: whether some lanes may go on inside it without the others.
  bool diverges(const Stmt& stmt) const { return divergent_.contains(&stmt); }
  /// For a jump that only some lanes take: the loop or Scope that it is for. Null for any other.
  const Stmt* masked_target(const Stmt& jump) const;
  /// Whether lanes that start the statement may jump to somewhere beyond it, leaving others behind.
  bool loses_lanes(const Stmt& stmt) const { return losing_.contains(&stmt); }
  /// For an assignment: whether a lane that is not running may need the old value.
  bool spares_idle_lanes(const Stmt& assignment) const { return sparing_.contains(&assignment); }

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
