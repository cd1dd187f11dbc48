#include "python/native/bindings.h"

namespace pyker::python {

void bind_fft(nb::module_& /*module*/) {}

}  // namespace pyker::python
