#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Removes what has no effect on memory or errors, and the functions that nothing calls. A while loop
/// stays, since it might never end.
void remove_dead_code(Module& module);

}  // namespace pyker::ir
