// Short cuts for reading one element. The host is about to wait for it anyway, and they save building a
// kernel.
#pragma once

#include "array/expression.h"

namespace pyker::array {

/// The array itself; or, for a pending copy of one element, that element.
Array readable(const Array& array);

/// Has the host work out a pending array of one element, if it is sure to get the bits that the device would.
void settle_scalar_on_host(const Array& array);

}  // namespace pyker::array
