#pragma once

#include <string>

#include "abi/launch.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// For a loop with reductions or small scattered updates. The scheduled items are shared out among a few
/// parts, each an item on a CPU and a group on a GPU, which gather their results apart. Checks have been
/// lowered. Returns a sentence on what it did; nothing if there was nothing to gather.
std::string reduce_in_two_stages(Module& module, abi::Target target, Assumptions& assumptions);

}  // namespace pyker::ir
