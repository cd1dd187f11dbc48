#include "python/native/array/array.h"

#include <algorithm>

#include "array/lazy_graph.h"
#include "array/materialise.h"
#include "array/scalar_reads.h"
#include "array/store.h"
#include "python/native/array/immediates.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/numpy_api.h"
#include "runtime/fallback.h"
#include "runtime/host_array.h"

namespace pyker::python {
namespace {

using runtime::Array;

void construct(Array* self, const nb::tuple& shape, const nb::str& dtype, bool fortran_order,
               nb::handle device) {
  const auto allocate = [&](const runtime::Device& candidate) {
    return Array::allocate(candidate, to_dtype(dtype), to_shape(shape),
                           fortran_order ? runtime::Order::Fortran : runtime::Order::C);
  };
  new (self) Array(runtime::on_first_able(choose_devices(device, {}).devices, "an array", allocate));
}

nb::object borrow_regular(nb::handle source, nb::handle device) {
  const runtime::Device& borrower = *choose_devices(device, {}).devices.front();
  runtime::HostArray host = host_array_of(source);
  if (!host.is_regular())
    throw std::invalid_argument("an array that is unaligned or byte-swapped cannot be used without a copy");
  return to_python(borrow(std::move(host), borrower));
}

/// A NumPy array, which keeps the memory alive and on the host.
nb::object lend(const Array& array) {
  runtime::HostArray lent = array.lend();
  lent.writable = lent.writable && !array.is_scalar;
  return owning_numpy_view(std::move(lent));
}

nb::object view_with(const Array& array, abi::Layout layout) {
  return to_python({array.storage, std::move(layout), array.is_read_only});
}

/// Strides, and the offset from the array's first element, are in bytes.
nb::object view(const Array& array, const nb::tuple& shape, const nb::tuple& strides, std::int64_t offset,
                nb::handle dtype) {
  abi::Layout layout{dtype.is_none() ? array.layout.dtype : to_dtype(dtype), array.layout.offset + offset,
                     to_shape(shape), to_shape(strides)};
  const int size = abi::size_of(layout.dtype);
  for (std::size_t axis = 0; axis < std::min(layout.shape.size(), layout.strides.size()); ++axis) {
    if (layout.shape[axis] <= 1 && layout.strides[axis] % size != 0) layout.strides[axis] = size;
  }
  runtime::check_view(layout, array.storage->bytes());
  return view_with(array, std::move(layout));
}

nb::object reshaped(const Array& array, const nb::tuple& shape) {
  std::optional<abi::Layout> layout = runtime::reshape(array.layout, to_shape(shape));
  return layout ? view_with(array, std::move(*layout)) : nb::none();
}

std::int64_t length(const Array& array) {
  if (array.layout.rank() == 0) throw runtime::WrongType("len() of a 0-d array");
  return array.layout.shape.front();
}

/// The buffer is that of the NumPy array which `_buffer` gives, and keeps it alive.
int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  const nb::object shared = nb::steal(PyObject_CallMethod(self, "_buffer", nullptr));
  buffer->obj = nullptr;
  return shared.is_valid() ? PyObject_GetBuffer(shared.ptr(), buffer, flags) : -1;
}

PyObject* raise_for_concatenation(PyObject* /*array*/, PyObject* /*other*/) {
  PyErr_SetString(PyExc_TypeError, "arrays are joined by concatenate(), and this operand cannot be added");
  return nullptr;
}

/// Without these slots `operator.concat` adds, and Python changes them in a class that has `__add__`.
void refuse_concatenation(const nb::type_object& array_class) {
  PySequenceMethods& slots = *reinterpret_cast<PyTypeObject*>(array_class.ptr())->tp_as_sequence;
  slots.sq_concat = slots.sq_inplace_concat = raise_for_concatenation;
}

/// For what is known of an array that has no storage yet.
const Array& as_it_is(nb::handle array) {
  if (!nb::isinstance<Array>(array) || !nb::inst_ready(array))
    throw runtime::WrongType("expected an array of numbers");
  return unresolved(array);
}

void evaluate(const nb::list& arrays) {
  std::vector<array::StoragePtr> storages;
  for (const nb::handle each : arrays) {
    if (!is_immediate(as_it_is(each))) storages.push_back(resolved(each).storage);
  }
  array::materialise_with_siblings(storages);
}

/// Python gives it its `_selection`.
nb::object lazy_selection(const Array& values, int rank) {
  return to_python({.layout = {values.layout.dtype, 0, runtime::Shape(rank), runtime::Shape(rank)}});
}

}  // namespace

bool overlaps(const Array& array, const Array& other) {
  const std::shared_ptr<std::byte> memory = array.storage->lent_memory();
  const std::shared_ptr<std::byte> others = other.storage->lent_memory();
  if (array.storage != other.storage && !(memory && others)) return false;
  return runtime::HostArray{memory.get(), array.layout}.addresses().overlaps(
      runtime::HostArray{others.get(), other.layout}.addresses());
}

Array borrow(runtime::HostArray host, const runtime::Device& borrower) {
  const abi::ByteRange extent = host.layout.extent();
  host.layout.offset -= extent.begin;
  const std::shared_ptr<std::byte> memory(host.owner, host.data + extent.begin);
  return {std::make_shared<runtime::Storage>(borrower, extent.end - extent.begin, memory),
          std::move(host.layout), !host.writable};
}

nb::object to_python(Array array) {
  nb::object result = nb::inst_alloc(bridge().array_class);
  new (nb::inst_ptr<Array>(result)) Array(std::move(array));
  nb::inst_mark_ready(result);
  return result;
}

nb::tuple to_tuple(const runtime::Shape& values) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(values.size())));
  if (!tuple.is_valid()) throw nb::python_error();
  for (std::size_t index = 0; index < values.size(); ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, nb::int_(values[index]).release().ptr());
  }
  return tuple;
}

runtime::Shape to_shape(nb::handle lengths) {
  runtime::Shape shape;
  for (const nb::handle length : lengths) {
    shape.push_back(PyNumber_AsSsize_t(length.ptr(), nullptr));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return shape;
}

abi::DType to_dtype(nb::handle name) { return abi::dtype_named(to_string(name)).value(); }

void bind_array(nb::module_& module) {
  std::vector<PyType_Slot> slots = operator_slots();
  slots.insert(slots.end(), {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {0, nullptr}});
  nb::class_<Array> type(module, "Array", nb::type_slots(slots.data()));
  type.def("__init__", construct, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro("shape", [](const Array& array) { return to_tuple(array.layout.shape); })
      .def_prop_ro(
          "strides", [](const Array& array) { return to_tuple(array.layout.strides); },
          "The step along each axis, in bytes.")
      .def_prop_ro(
          "size", [](const Array& array) { return array.layout.size(); }, "The number of elements.")
      .def_prop_ro(
          "ndim", [](nb::handle self) { return as_it_is(self).layout.rank(); }, "The number of axes.")
      .def_prop_ro(
          "itemsize", [](nb::handle self) { return abi::size_of(as_it_is(self).layout.dtype); },
          "The bytes of one element.")
      .def_prop_ro(
          "device", [](const Array& array) { return to_python(array.storage->device()); },
          "The device that holds it.")
      .def_prop_ro("_dtype_number",
                   [](nb::handle self) { return static_cast<int>(as_it_is(self).layout.dtype); })
      .def_prop_ro("_is_selection",
                   [](nb::handle self) { return nb::inst_ready(self) && is_selection(unresolved(self)); })
      .def_prop_ro("_offset", [](const Array& array) { return array.layout.offset; })
      .def_prop_ro("_is_dense", [](const Array& array) { return runtime::is_dense(array.layout); })
      .def_prop_ro("_is_shared", [](const Array& array) { return array.storage->lent_memory() != nullptr; })
      .def_prop_ro("_has_external_users",
                   [](const Array& array) { return array.storage->has_external_users(); })
      .def_prop_ro("_write_count", [](const Array& array) { return array.storage->write_count(); })
      .def_rw("_is_read_only", &Array::is_read_only)
      .def_prop_rw(
          "_is_scalar", [](nb::handle self) { return as_it_is(self).is_scalar; },
          [](Array& array, bool is_scalar) { array.is_scalar = is_scalar; })
      .def("__len__", length)
      .def("_clear", &Array::clear_storage)
      .def("_copy_from",
           [](const Array& array, nb::handle source) { array.copy_from(host_array_of(source)); })
      .def("_copy_to",
           [](const Array& array, nb::handle target) { array::read(array, host_array_of(target)); })
      .def("_view", view, nb::arg(), nb::arg(), nb::arg(), nb::arg().none() = nb::none())
      .def(
          "_basic_view",
          [](const Array& array, nb::handle key) {
            std::optional<Array> found = basic_view(array, key);
            return found ? to_python(std::move(*found)) : nb::none();
          },
          nb::arg().none())
      .def("_reshaped", reshaped)
      .def("_become", [](Array& array, const Array& other) { array = other; })
      .def("_resolve_as",
           [](nb::handle self, const Array& selected) {
             if (is_selection(as_it_is(self))) unresolved(self) = selected;
           })
      .def("_overlaps", overlaps)
      .def("_original", [](const Array& array) { return to_python(array::original_of(array)); })
      .def("_has_values_of", array::have_same_values)
      .def("_release_when_old",
           [](const Array& array, const nb::callable& release) {
             array::release_when_old(array.storage, release);
           })
      .def("_evaluate", [](const Array& array) { array.storage->materialise(); })
      .def("_prepare_for_write", [](const Array& array) { array.storage->prepare_for_write(); })
      .def("_explain", [](const Array& array) { return to_str(array::explain(array)); })
      .def("_host_view", lend);
  define_reductions(type, module);
  define_views(type, module);
  module.def("expect_python_kernels", [] { has_run_as_python = true; });
  module.def("evaluate", evaluate);
  module.def("lazy_selection", lazy_selection);
  module.def(
      "matrix_product",
      [](nb::handle left, nb::handle right) { return or_none(matrix_product(left, right)); },
      nb::arg().none(), nb::arg().none());
  module.def("refuse_concatenation", refuse_concatenation);
  module.def("borrow", borrow_regular, nb::arg(), nb::arg().none());
}

}  // namespace pyker::python
