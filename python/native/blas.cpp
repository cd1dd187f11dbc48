#include "python/native/bindings.h"

namespace pyker::python {

void bind_blas(nb::module_& /*module*/) {}

}  // namespace pyker::python
