// A check may leave its loop, so a GPU's driver starts no load of the next iteration before it passes.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// An inner loop that stores nothing first runs speculatively: a failed check only stops the loads of its
/// iteration, and is noted. If one failed, the loop runs again as it was written, and reports that.
void defer_checks(Module& module);

}  // namespace pyker::ir
