// Which indices come from the data, and differ from one iteration of a parallel loop to the next.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

class IndirectIndices {
 public:
  /// The module has no functions.
  explicit IndirectIndices(const Module& module);

  /// Whether an index of the Load is computed from an element that the iteration picks. A test on such an
  /// element does not count, as it can choose only among a few places.
  bool has_one(const Expr& element) const;

 private:
  static constexpr unsigned kFollowsIteration = 1;
  static constexpr unsigned kFromData = 2;

  unsigned origin_of(const Expr& expr) const;

  const Module& module_;
  std::vector<unsigned> variables_;
  std::vector<unsigned> buffers_;
};

}  // namespace pyker::ir
