#pragma once

#include "ir/module.h"

namespace pyker::ir {

enum class Hoist : std::uint8_t {
  Floats,      // Python floats are doubles, which a device may lack or do slowly.
  Everything,  // No item then repeats what is the same for all.
};

/// Has the host evaluate uniform expressions, which become arguments of the kernel.
void hoist_to_host(Module& module, Hoist what);

}  // namespace pyker::ir
