#pragma once

#include <set>

#include "ir/module.h"

namespace pyker::ir {

/// Makes each access to one of the `buffers` mark its element first, and raise if that shows a race.
/// The module gets one more argument for each, in order: int32 zeros of the same shape.
void instrument_races(Module& module, const std::set<int>& buffers);

}  // namespace pyker::ir
