// What pk.Queue and pk.Event stand on.
#include "python/native/bindings.h"
#include "python/native/reflect/value.h"
#include "runtime/opencl/stream.h"

namespace pyker::python {

void bind_streams(nb::module_& module) {
  using runtime::Array;
  using runtime::Event;
  using runtime::Stream;
  nb::class_<Event>(module, "Event")
      .def("is_done", &Event::is_done)
      .def("wait", &Event::wait)
      .def("nanoseconds", &Event::nanoseconds);
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<const runtime::Device&>())
      .def("enter", &Stream::enter)
      .def_static("leave", &Stream::leave)
      .def("record", &Stream::record)
      .def("wait_for", &Stream::wait_for)
      .def("upload", [](const Stream& stream, const Array& target,
                        nb::handle source) { return stream.upload(target, host_array_of(source)); })
      .def("download", [](const Stream& stream, nb::handle target, const Array& source) {
        return stream.download(host_array_of(target), source);
      });
}

}  // namespace pyker::python
