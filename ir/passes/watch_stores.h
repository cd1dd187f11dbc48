#pragma once

#include <set>

#include "ir/module.h"

namespace pyker::ir {

/// Makes each store to one of the `buffers` claim its element first, and raise if another item has done so.
/// For each, in order, the module gets one more argument: int32 zeros of the same shape.
void watch_stores(Module& module, const std::set<int>& buffers);

}  // namespace pyker::ir
