// A check may leave its loop, so a GPU's driver starts no load of the next turn until it has passed.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// An inner loop that stores nothing runs first without leaving: a failed check only stops the loads of its
/// turn, and is noted. If one failed, the loop runs again from its start as it was written, and reports that.
void defer_checks(Module& module);

}  // namespace pyker::ir
