// The processor as a device, with no driver. Kernels are LLVM IR, which the embedder compiles.
#pragma once

#include "runtime/backend.h"
#include "runtime/native/team.h"

namespace pyker::runtime::native {

/// Null where the embedder has no compiler. Loads nothing.
const Device* device();

/// The machine code of a function that a native device has built.
abi::NativeKernel kernel_of(const KernelFunction& function);

/// Runs the job without a wait for earlier commands, and so without the embedder's lock. If there are any,
/// they have the other threads.
void run_at_once(const Device& device, Job& job);

}  // namespace pyker::runtime::native
