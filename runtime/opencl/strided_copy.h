// Copies between strided arrays on one device, by the driver's own commands, which need no kernel.
#pragma once

#include "runtime/array.h"

namespace pyker::runtime::opencl {

/// The arrays are in different buffers. Does not wait.
void copy_on_device(const Array& source, const Array& destination);
std::int64_t commands_to_copy(const abi::Layout& source, const abi::Layout& destination);

}  // namespace pyker::runtime::opencl
