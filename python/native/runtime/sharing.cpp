// Streams and events, and the handles that go to and from PyOpenCL and CUDA's libraries as integers.
#include "runtime/opencl/sharing.h"

#include <nanobind/ndarray.h>

#include "python/native/array/array.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/memory.h"
#include "runtime/opencl/stream.h"

namespace pyker::python {
namespace {

namespace opencl = runtime::opencl;
using runtime::Array;
using runtime::Device;
using Number = std::uintptr_t;

void* handle_of(Number number) { return reinterpret_cast<void*>(number); }

Number number_of(const void* handle) { return reinterpret_cast<Number>(handle); }

abi::Layout layout_of(const nb::str& dtype, std::int64_t offset, const nb::tuple& shape,
                      const nb::tuple& strides) {
  return {to_dtype(dtype), offset, to_shape(shape), to_shape(strides)};
}

/// `owner` lives as long as the storage does.
void keep_with_buffer(const Array& array, nb::handle owner) {
  opencl::keep_with_buffer(array, std::shared_ptr<PyObject>(owner.inc_ref().ptr(), [](PyObject* object) {
                             const nb::gil_scoped_acquire gil;
                             Py_DECREF(object);
                           }));
}

nb::object empty_for_cuda(const nb::tuple& shape, const nb::str& dtype, bool fortran_order,
                          nb::handle device) {
  const Device& chosen = *choose_devices(device, {}).devices.front();
  return to_python(runtime::allocate_for_cuda(chosen, to_dtype(dtype), to_shape(shape),
                                              fortran_order ? runtime::Order::Fortran : runtime::Order::C));
}

/// The view of one of our own arrays that starts at the address; None if the memory is another's.
nb::object view_of_cuda_memory(Number address, const nb::str& dtype, const nb::tuple& shape,
                               const nb::tuple& strides) {
  std::shared_ptr<runtime::Storage> storage = runtime::storage_at_cuda_address(address);
  if (!storage) return nb::none();
  abi::Layout layout =
      layout_of(dtype, static_cast<std::int64_t>(address - storage->cuda_address()), shape, strides);
  runtime::check_view(layout, storage->bytes());
  return to_python({std::move(storage), std::move(layout)});
}

Number cuda_address(const Array& array) {
  const Number start = array.storage->cuda_address();
  return start != 0 ? start + array.layout.offset : 0;
}

template <typename... Marks>
nb::object export_for_cuda(nb::handle owner) {
  using Code = nb::dlpack::dtype_code;
  const auto& array = nb::cast<const Array&>(owner);
  const abi::Layout& layout = array.layout;
  const abi::DType type = layout.dtype;
  const Code code = type == abi::DType::Bool ? Code::Bool
                    : abi::is_complex(type)  ? Code::Complex
                    : abi::is_float(type)    ? Code::Float
                    : abi::is_signed(type)   ? Code::Int
                                             : Code::UInt;
  const std::vector<std::size_t> shape(layout.shape.begin(), layout.shape.end());
  abi::Shape strides = layout.strides;
  for (std::int64_t& stride : strides) stride /= abi::size_of(type);
  const nb::dlpack::dtype element{static_cast<std::uint8_t>(code),
                                  static_cast<std::uint8_t>(8 * abi::size_of(type)), 1};
  return nb::ndarray<nb::array_api, Marks...>(handle_of(cuda_address(array)), shape.size(), shape.data(),
                                              owner, strides.data(), element, nb::device::cuda::value,
                                              runtime::cuda_ordinal(array.storage->device()))
      .cast(nb::rv_policy::reference);
}

}  // namespace

void bind_sharing(nb::module_& module) {
  module.def("device_of_context",
             [](Number context) { return to_python(opencl::device_of_context(handle_of(context))); });
  module.def("device_of_queue",
             [](Number queue) { return to_python(opencl::device_of_queue(handle_of(queue))); });
  module.def("handles_of", [](const Device& device) {
    const auto [context, queue] = opencl::handles_of(device);
    return nb::make_tuple(number_of(context), number_of(queue));
  });
  module.def("adopt_buffer", [](Number buffer, Number queue, const nb::str& dtype, std::int64_t offset,
                                const nb::tuple& shape, const nb::tuple& strides) {
    return to_python(
        opencl::adopt_buffer(handle_of(buffer), handle_of(queue), layout_of(dtype, offset, shape, strides)));
  });
  module.def("hand_over", [](const Array& array, Number queue) {
    return number_of(opencl::hand_over(array, handle_of(queue)));
  });
  module.def("keep_with_buffer", keep_with_buffer);
  module.def("owner_of_buffer", [](const Array& array) {
    const void* owner = opencl::owner_of_buffer(array);
    return nb::borrow(owner != nullptr ? static_cast<const PyObject*>(owner) : Py_None);
  });

  using opencl::Event;
  using opencl::Stream;
  nb::class_<Event>(module, "Event")
      .def_prop_ro("handle", [](const Event& event) { return number_of(event.handle()); })
      .def("is_done", &Event::is_done)
      .def("wait", &Event::wait)
      .def("nanoseconds", &Event::nanoseconds);
  module.def("adopt_event",
             [](const Device& device, Number event) { return Event::adopt(device, handle_of(event)); });
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<const Device&>())
      .def("__init__", [](Stream* self, const Device& device,
                          Number queue) { new (self) Stream(device, handle_of(queue)); })
      .def_prop_ro("handle", [](const Stream& stream) { return number_of(stream.handle()); })
      .def("enter", &Stream::enter)
      .def_static("leave", &Stream::leave)
      .def("record", &Stream::record)
      .def("wait_for", &Stream::wait_for)
      .def("upload", [](const Stream& stream, const Array& target,
                        nb::handle source) { return stream.upload(target, host_array_of(source)); })
      .def("download", [](const Stream& stream, nb::handle target, const Array& source) {
        return stream.download(host_array_of(target), source);
      });

  module.def("empty_for_cuda", empty_for_cuda, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("view_of_cuda_memory", view_of_cuda_memory);
  module.def("cuda_address", cuda_address);
  module.def("cuda_ordinal", runtime::cuda_ordinal);
  module.def("cuda_ordinal_at", runtime::cuda::ordinal_of);
  module.def("copy_with_cuda", runtime::cuda::copy);
  module.def("export_for_cuda", [](nb::handle array) {
    return nb::cast<const Array&>(array).is_read_only ? export_for_cuda<nb::ro>(array)
                                                      : export_for_cuda<>(array);
  });
}

}  // namespace pyker::python
