#pragma once

#include <string>

#include "abi/launch.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// The first stage of a loop's reductions, and privatisation of its small scattered updates. The scheduled
/// work-items are shared out among a few parts, each a work-item on a CPU and a group on a GPU, with their
/// own results. Checks have been lowered. Returns a sentence on what it did, if it did anything.
std::string reduce_in_two_stages(Module& module, abi::Target target, Assumptions& assumptions);

}  // namespace pyker::ir
