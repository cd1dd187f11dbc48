// Memory on an NVIDIA GPU that both OpenCL and CUDA can use.
#pragma once

#include <memory>
#include <vector>

#include "runtime/array.h"

namespace pyker::runtime {

/// CUDA's number for the device; -1 if CUDA cannot share its memory.
int cuda_ordinal(const Device& device);

/// Uninitialised. Each use of it first waits for CUDA's work on the device, and is over when it returns.
/// Throws DeviceUnable for a device that is not NVIDIA's.
Array allocate_for_cuda(const Device& device, abi::DType dtype, abi::Shape shape, Order order = Order::C);

/// The storage from `allocate_for_cuda` that has this address, if there is one.
std::shared_ptr<Storage> storage_at_cuda_address(std::uintptr_t address);

}  // namespace pyker::runtime
