// What may differ between the items of a work-group.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct Divergence {
  /// For each variable.
  std::vector<bool> varies;
  /// The first barrier that only some items may reach, or null.
  const Stmt* split_barrier = nullptr;
};

/// For a module with no functions.
Divergence find_divergence(const Module& module);

}  // namespace pyker::ir
