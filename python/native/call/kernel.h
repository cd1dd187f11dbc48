// The call path of a function decorated with @kernel.
#pragma once

#include "python/native/bridge.h"

namespace pyker::python {

/// Null unless `object` is a kernel.
nb::object function_of_kernel(nb::handle object);
bool is_task(nb::handle kernel);

}  // namespace pyker::python
