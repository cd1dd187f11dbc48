// What the algorithms of linear algebra need from the runtime.
#include "python/native/bindings.h"
#include "runtime/opencl/libraries/clblast.h"

namespace pyker::python {

void bind_blas(nb::module_& module) {
  namespace clblast = runtime::opencl::clblast;
  using runtime::Array;
  module.def("has_clblast", &clblast::is_installed);
  module.def("clblast_takes", [](const Array& stack) { return clblast::takes(stack.layout); });
  module.def("clblast_multiply", &clblast::multiply);
}

}  // namespace pyker::python
