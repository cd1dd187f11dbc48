// Whether neighbouring iterations of a loop can run at once in SIMD lanes, and whether that pays.
#pragma once

#include "ir/module.h"
#include "ir/target.h"

namespace pyker::ir {

/// Whether it is a maths function: those are slow, and their scalar and vector forms may round differently.
bool is_inexact(const Expr& node);

/// `loop` is a For with independent iterations, before or after the lowerings.
bool can_vectorise(const Module& module, const Stmt& loop);

/// The loop can be vectorised. Plain element-wise work does not gain, since drivers vectorise that.
bool is_worth_vectorising(const Module& module, const Stmt& loop, const Target& target);

/// Whether the lanes would stay in lockstep through an inner loop, in which one load serves them all.
bool shares_loads(const Module& module, const Stmt& loop);

bool uses_doubles(const Stmt& loop);

}  // namespace pyker::ir
