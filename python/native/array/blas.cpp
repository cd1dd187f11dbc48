// What the algorithms of linear algebra need from the runtime.
#include "python/native/bindings.h"
#include "runtime/opencl/libraries/clblast.h"

namespace pyker::python {

void bind_blas(nb::module_& module) {
  using runtime::Array;
  module.def("has_clblast", &runtime::clblast::is_installed);
  module.def("clblast_takes", [](const Array& stack) { return runtime::clblast::takes(stack.layout); });
  module.def("clblast_multiply", &runtime::clblast::multiply);
  module.def("local_memory_bytes", [](const runtime::Device& device) { return device.local_memory_bytes; });
}

}  // namespace pyker::python
