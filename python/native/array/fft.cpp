// What pyker.numpy.fft stands on.
#include "runtime/opencl/libraries/fft.h"

#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"

namespace pyker::python {

void bind_fft(nb::module_& module) {
  module.def("fft", [](const runtime::Array& source, const runtime::Array& target, int axis, bool is_inverse,
                       bool divides_by_length) {
    const bool is_done = runtime::opencl::transform(source, target, axis, is_inverse, divides_by_length);
    if (is_done) set_last_device(target.storage->device());
    return is_done;
  });
}

}  // namespace pyker::python
