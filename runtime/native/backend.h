// The processor as a device, with no driver. Kernels are LLVM IR, which the embedder compiles.
#pragma once

#include "runtime/device.h"

namespace pyker::runtime::native {

/// Null where the embedder has no compiler. Loads nothing.
const Device* device();

}  // namespace pyker::runtime::native
