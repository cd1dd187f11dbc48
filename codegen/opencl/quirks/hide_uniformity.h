#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Opens a kernel that has loops and no barriers with a return that no item takes. PoCL 7 puts barriers of
/// its own into the loops that it sees all items reach, and then may run a statement twice.
void hide_uniformity(Module& module);

}  // namespace pyker::ir
