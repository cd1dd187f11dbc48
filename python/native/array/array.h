// Arrays as Python sees them.
#pragma once

#include "python/native/bridge.h"
#include "runtime/array.h"
#include "runtime/views.h"

namespace pyker::python {

/// A new pk.ndarray.
nb::object to_python(runtime::Array array);

nb::tuple to_tuple(const runtime::Shape& values);
/// A huge length is clamped, so that it is refused as any impossible one is.
runtime::Shape to_shape(nb::handle lengths);
abi::DType to_dtype(nb::handle name);

/// Makes NumPy do what the array core sends to the host.
void install_host_backend();

}  // namespace pyker::python
