// Backward slicing: the part of a loop's body that decides where, and whether, some statements write.
#pragma once

#include <functional>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct SliceCriterion {
  /// The expressions that must keep their values, if a write is to stay. Empty for other statements.
  std::function<std::vector<Expr>(const Stmt&)> inputs_of;
  /// Whether the node might have another value in the slice than in the whole body.
  std::function<bool(const Expr&)> is_unrepeatable;
};

/// Leaves those writes, with all that their inputs and the way to them depend on. Where the body would raise,
/// the slice may end the iteration instead. Returns false if it would need something unrepeatable.
/// The module calls only externs. The caller must replace the writes, whose other values may be unset.
bool keep_slice(Module& module, const SliceCriterion& criterion);

}  // namespace pyker::ir
