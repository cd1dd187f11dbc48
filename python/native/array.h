// Arrays as Python sees them.
#pragma once

#include "array/views.h"
#include "python/native/bridge.h"
#include "runtime/array.h"

namespace pyker::python {

/// A new pk.ndarray.
nb::object to_python(runtime::Array array);

nb::tuple to_tuple(const array::Shape& values);
/// A huge length is clamped, so that it is refused as any impossible one is.
array::Shape to_shape(nb::handle lengths);
abi::DType to_dtype(nb::handle name);

/// Makes NumPy do what the array core sends to the host.
void install_host_backend();

}  // namespace pyker::python
