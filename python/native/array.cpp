#include <algorithm>

#include "python/native/bindings.h"
#include "python/native/device_choice.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

using runtime::Array;

nb::tuple to_tuple(const std::vector<std::int64_t>& values) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(values.size())));
  if (!tuple.is_valid()) throw nb::python_error();
  for (std::size_t index = 0; index < values.size(); ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, nb::int_(values[index]).release().ptr());
  }
  return tuple;
}

void construct(Array* self, const nb::tuple& shape, const nb::str& dtype, bool fortran_order,
               nb::handle device) {
  std::vector<std::int64_t> lengths;
  for (const nb::handle length : shape) {
    // Clamped, so that a huge length is refused as any impossible one is.
    lengths.push_back(PyNumber_AsSsize_t(length.ptr(), nullptr));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  new (self) Array(Array::allocate(*choose_devices(device, {}).devices.front(),
                                   abi::dtype_named(to_string(dtype)).value(), std::move(lengths),
                                   fortran_order ? runtime::Order::Fortran : runtime::Order::C));
}

/// The address of the first element, and a capsule that keeps the memory alive and on the host.
nb::tuple lend(const Array& array) {
  auto lent = std::make_unique<runtime::HostArray>(array.lend());
  const auto address = reinterpret_cast<std::uintptr_t>(lent->data + lent->layout.offset);
  const nb::capsule owner(lent.release(),
                          [](void* held) noexcept { delete static_cast<runtime::HostArray*>(held); });
  return nb::make_tuple(address, owner);
}

/// An array of the same class on the same storage. Strides and the offset from its first element are in
/// bytes.
nb::object view(nb::handle self, const nb::tuple& shape, const nb::tuple& strides, std::int64_t offset) {
  Array viewed = nb::cast<const Array&>(self);
  abi::Layout& layout = viewed.layout;
  layout = {layout.dtype, layout.offset + offset};
  for (const nb::handle length : shape) layout.shape.push_back(nb::cast<std::int64_t>(length));
  for (const nb::handle stride : strides) layout.strides.push_back(nb::cast<std::int64_t>(stride));
  if (layout.shape.size() != layout.strides.size() ||
      (layout.size() > 0 && (layout.extent().begin < 0 || layout.extent().end > viewed.storage->bytes()))) {
    throw std::invalid_argument("a view must lie within its array's storage");
  }
  nb::object result = nb::inst_alloc(self.type());
  new (nb::inst_ptr<Array>(result)) Array(std::move(viewed));
  nb::inst_mark_ready(result);
  return result;
}

std::int64_t length(const Array& array) {
  if (array.layout.rank() == 0) throw runtime::WrongType("len() of a 0-d array");
  return array.layout.shape.front();
}

}  // namespace

void bind_array(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def("__init__", construct, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro("shape", [](const Array& array) { return to_tuple(array.layout.shape); })
      .def_prop_ro("strides", [](const Array& array) { return to_tuple(array.layout.strides); })
      .def_prop_ro("size", [](const Array& array) { return array.layout.size(); })
      .def_prop_ro("ndim", [](const Array& array) { return array.layout.rank(); })
      .def_prop_ro("itemsize", [](const Array& array) { return abi::size_of(array.layout.dtype); })
      .def_prop_ro("device", [](const Array& array) { return to_python(array.storage->device()); })
      .def_prop_ro("_dtype_name", [](const Array& array) { return to_str(abi::name_of(array.layout.dtype)); })
      .def("__len__", length)
      .def("_clear", &Array::clear_storage)
      .def("_copy_from",
           [](const Array& array, nb::handle source) { array.copy_from(host_array_of(source)); })
      .def("_copy_to", [](const Array& array, nb::handle target) { array.copy_to(host_array_of(target)); })
      .def("_view", view)
      .def("_lend", lend);
}

}  // namespace pyker::python
