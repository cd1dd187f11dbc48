#pragma once

#include "ir/module.h"

namespace pyker::frontend {

/// Throws CompileError for a barrier that only some items of a group might reach, which would hang a device.
void refuse_divergent_barriers(const ir::Module& module);

}  // namespace pyker::frontend
