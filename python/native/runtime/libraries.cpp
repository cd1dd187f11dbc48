// VkFFT and CLBlast, for pyker.numpy.fft and for linear algebra.
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "runtime/opencl/libraries/clblast.h"
#include "runtime/opencl/libraries/fft.h"

namespace pyker::python {

void bind_libraries(nb::module_& module) {
  namespace clblast = runtime::opencl::clblast;
  module.def("has_clblast", &clblast::is_installed);
  module.def("clblast_takes", [](const runtime::Array& stack) { return clblast::takes(stack.layout); });
  module.def("clblast_multiply", &clblast::multiply);
  module.def("fft", [](const runtime::Array& source, const runtime::Array& target, int axis, bool is_inverse,
                       bool divides_by_length) {
    const bool is_done = runtime::opencl::transform(source, target, axis, is_inverse, divides_by_length);
    if (is_done) set_last_device(target.storage->device());
    return is_done;
  });
}

}  // namespace pyker::python
