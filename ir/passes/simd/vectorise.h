#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Runs the iterations of each For that has `Loop::lanes` so many at once, on vectors. Where their paths
/// diverge, a mask says which lanes are active. No earlier pass knows of masks.
///
/// The iterations that are left over run one by one. They are masked instead if `masks_every_end`, or if
/// equal numbers could otherwise get different results from a maths function.
void vectorise(Module& module, bool masks_every_end);

}  // namespace pyker::ir
