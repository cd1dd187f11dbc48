// Whether neighbouring iterations of a loop can run at once in the lanes of vectors, and whether that pays.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Whether it is a maths function: those are slow, and their scalar and vector forms may round differently.
bool is_inexact(const Expr& node);

/// `loop` is a For with independent iterations, before or after the lowerings.
bool fits_lanes(const Module& module, const Stmt& loop);

/// For one that fits. Plain element-wise work does not gain, since drivers vectorise that themselves.
bool gains_from_lanes(const Module& module, const Stmt& loop);

/// Whether the lanes would keep in step through an inner loop, in which one load serves them all.
bool shares_loads(const Module& module, const Stmt& loop);

bool uses_doubles(const Stmt& loop);

}  // namespace pyker::ir
