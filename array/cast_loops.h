// The interpreter's conversions. Out of range, a float becomes the integer that it does in a kernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/dtype.h"

namespace pyker::array {

/// The sources are `step` bytes apart, and the targets have no gaps. Neither type is float16.
void cast_elements(abi::DType from, const std::byte* source, std::intptr_t step, abi::DType to,
                   std::byte* target, std::int64_t count);

}  // namespace pyker::array
