#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Makes a float64 variable float32 if it is only ever read rounded to that. No result changes, and a Python
/// float chosen by an `if` then needs no doubles on the device.
void narrow_floats(Module& module);

}  // namespace pyker::ir
