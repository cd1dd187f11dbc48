// Which variables of a program may still be read, and which statements have any use.
#pragma once

#include <map>
#include <set>

#include "ir/analysis/program/id_set.h"
#include "ir/module.h"

namespace pyker::ir {

/// A read counts only if the statement that makes it has a use. The module's statements must stay in place.
class Liveness {
 public:
  explicit Liveness(const Module& module);

  bool is_needed(const Stmt& stmt) const { return needed_.contains(&stmt); }
  /// After an Allocate or an Invoke. For a loop, it is before each iteration, which takes in the loop's end.
  const IdSet& live_at(const Stmt& stmt) const { return live_at_.at(&stmt); }

 private:
  struct Exits {
    const IdSet* after_loop = nullptr;
    const IdSet* next_iteration = nullptr;
  };

  /// Turn what is live after into what is live before, and return whether anything is needed.
  bool flow(const Block& block, IdSet& live, Exits exits);
  bool flow(const Stmt& stmt, IdSet& live, Exits exits);
  bool flow_loop(const Stmt& loop, IdSet& live, Exits exits);

  const Module& module_;
  std::set<const Stmt*> needed_;
  std::map<const Stmt*, IdSet> live_at_;
  std::map<int, IdSet> after_scope_;
};

}  // namespace pyker::ir
