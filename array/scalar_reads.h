// Short cuts for reading one element. The host is about to wait for it anyway, and they save building a
// kernel.
#pragma once

#include "array/expression.h"

namespace pyker::array {

/// The array itself; or, for a lazy copy of one element, that element.
Array readable(const Array& array);

/// Has the host evaluate a lazy array of one element, if it is sure to get the bits that the device would.
void evaluate_scalar_on_host(const Array& array);

}  // namespace pyker::array
