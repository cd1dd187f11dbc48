// Which variables of a program are handles, and where their arrays come from.
#pragma once

#include <map>
#include <set>

#include "ir/analysis/program/id_set.h"
#include "ir/module.h"

namespace pyker::ir {

/// Those among the targets of an Allocate or an Invoke.
std::vector<Expr> new_handles(const Module& module, const Stmt& stmt);
/// The variables that an Assign may copy.
std::vector<Expr> copied_variables(const Expr& value);

/// The module's statements must stay in place.
class Handles {
 public:
  explicit Handles(const Module& module);

  bool is_handle(const Expr& expr) const { return expr->kind == Node::Kind::Variable && is_handle(expr->id); }
  bool is_handle(int variable) const { return sources_.contains(variable); }

  /// The Allocates and Invokes that may have given the handle.
  const std::set<const Stmt*>& sources(const Expr& handle) const { return sources_.at(handle->id); }

  /// The sources of all the arrays whose memory the program may store to.
  std::set<const Stmt*> written() const;

 private:
  const Module& module_;
  std::map<int, std::set<const Stmt*>> sources_;
};

}  // namespace pyker::ir
