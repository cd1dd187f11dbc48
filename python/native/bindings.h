// The parts of the module pyker._native.
#pragma once

#include "python/native/bridge.h"

namespace pyker::python {

/// Gives the runtime the GIL, signals and warnings, and turns C++ exceptions into Python's.
void embed_runtime();

void bind_devices(nb::module_& module);
void bind_array(nb::module_& module);
void bind_expressions(nb::module_& module);
void bind_known_types(nb::module_& module);
void bind_libraries(nb::module_& module);
void bind_philox(nb::module_& module);
void bind_jit(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_log(nb::module_& module);
void bind_vectorize(nb::module_& module);
void bind_package(nb::module_& module);
void bind_region(nb::module_& module);
void bind_rewriting(nb::module_& module);
void bind_sharing(nb::module_& module);
void bind_user_programs(nb::module_& module);

}  // namespace pyker::python
