#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// An index that is still checked, and wrapped if it is negative, gets one unsigned comparison instead. The
/// check and the wrapping happen only if that fails.
void sink_index_wraps(Module& module);

}  // namespace pyker::ir
