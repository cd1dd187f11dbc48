// Lets a nest whose inner loops go down columns read memory along rows.
#pragma once

#include "ir/analysis/program/definitions.h"

namespace pyker::ir {

/// Cuts the nest's last index into strips, and moves the loop over a strip inside the other loops. What an
/// iteration keeps across those goes into an array. Returns false, and changes nothing, if their bounds
/// follow the index.
bool strip_mine(Module& module, Stmt& nest, Definitions& definitions);

}  // namespace pyker::ir
