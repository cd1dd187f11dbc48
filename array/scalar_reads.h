// Short cuts for single elements. The host is about to wait for one anyway, and they save building a kernel.
// The host computes only what is sure to get the bits that the device would.
#pragma once

#include "array/expression.h"

namespace pyker::array {

/// As `Array::copy_to`, but a lazy scalar needs no launch, and few elements may come from the host's cache.
void read(const Array& array, const runtime::HostArray& target);

/// Does an `assign` of one element, if the host has the old value and can compute the new with no wait. Then
/// it still has the array's elements afterwards. Returns false if it has done nothing.
bool assign_known_element(const Array& target, const Expression& expression);

}  // namespace pyker::array
