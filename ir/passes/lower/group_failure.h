#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// The part of `lower_checks` for a kernel with barriers, where an item that simply returned would leave its
/// group waiting for ever. The item sets a flag in local memory instead and skips its work, until the whole
/// group reads the flag and returns together.
void lower_checks_for_group(Module& module);

}  // namespace pyker::ir
