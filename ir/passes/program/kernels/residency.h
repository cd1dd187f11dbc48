// Which of a program's numbers stay on the device, so that the host need not wait for them.
#pragma once

#include <set>

#include "ir/analysis/program/aliases.h"

namespace pyker::ir {

/// A number is on the device if it comes from an array, or from one that is, unless the host needs it as a
/// length.
class Residency {
 public:
  Residency(const Module& module, const Aliases& aliases);

  bool is_on_device(int variable) const { return on_device_.contains(variable); }
  void put_on_device(int variable) { on_device_.insert(variable); }

  /// Whether all of a statement that is no Parallel goes into a kernel. Otherwise the host runs it, and the
  /// same is asked of those inside it.
  bool runs_on_device(const Stmt& stmt) const;

 private:
  bool needs_host(const Stmt& stmt) const;
  void find_lengths(const Block& block);
  void add_length(const Expr& length);
  /// Returns whether it found more.
  bool spread(const Block& block);

  const Module& module_;
  const Aliases& aliases_;
  std::map<int, Expr> values_;
  std::set<int> lengths_;
  std::set<int> on_device_;
};

}  // namespace pyker::ir
