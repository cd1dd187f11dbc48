// What may differ between the work-items of a work-group.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct Divergence {
  /// Whether each variable may differ.
  std::vector<bool> varies;
  /// The first barrier that only some work-items may reach, or null.
  const Stmt* split_barrier = nullptr;
};

/// The module has no functions.
Divergence find_divergence(const Module& module);

}  // namespace pyker::ir
