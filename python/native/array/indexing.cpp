// The usual cases of reading and assigning by an index.
#include <algorithm>

#include "array/lazy_graph.h"
#include "array/scalar_reads.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/array/tiny_steps.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

std::span<PyObject* const> items_of(const nb::handle& key, PyObject*& lone) {
  lone = key.ptr();
  if (!PyTuple_Check(lone)) return {&lone, 1};
  return {&PyTuple_GET_ITEM(lone, 0), static_cast<std::size_t>(PyTuple_GET_SIZE(lone))};
}

/// Of Python's int, or of an integer scalar, which it waits for.
std::optional<std::int64_t> integer_in(nb::handle item) {
  const auto is_our_integer = [&] {
    if (!is_device_array(item)) return false;
    const Array& array = unresolved(item);
    return array.is_scalar && abi::is_integer(array.layout.dtype);
  };
  if (PyLong_CheckExact(item.ptr())) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(item.ptr(), &overflow);
    if (overflow == 0) return value;
  } else if (!is_our_integer() &&
             !(PyArray_IsScalar(item.ptr(), Integer) && !PyArray_IsScalar(item.ptr(), Timedelta))) {
    return std::nullopt;
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(item.ptr(), PyExc_IndexError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

std::optional<runtime::Subscript> to_subscript(nb::handle item) {
  using Kind = runtime::Subscript::Kind;
  if (PySlice_Check(item.ptr())) {
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PySlice_Unpack(item.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
    return {{Kind::Slice, start, stop, step}};
  }
  if (item.is_none()) return {{Kind::NewAxis}};
  if (item.ptr() == Py_Ellipsis) return {{Kind::Ellipsis}};
  const std::optional<std::int64_t> value = integer_in(item);
  if (!value) return std::nullopt;
  return {{Kind::Integer, *value}};
}

/// In the storage, if the key is an integer for each axis, and each is in range.
std::optional<std::int64_t> offset_of_element(const abi::Layout& layout, nb::handle key) {
  PyObject* lone = nullptr;
  const std::span<PyObject* const> items = items_of(key, lone);
  const auto is_slice = [](PyObject* item) { return PySlice_Check(item); };
  if (items.size() != layout.shape.size() || std::ranges::any_of(items, is_slice)) return std::nullopt;
  std::int64_t offset = layout.offset;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::optional<std::int64_t> index = integer_in(items[axis]);
    const std::int64_t length = layout.shape[axis];
    if (!index || *index < -length || *index >= length) return std::nullopt;
    offset += (*index < 0 ? *index + length : *index) * layout.strides[axis];
  }
  return offset;
}

bool has_ellipsis(nb::handle key) {
  PyObject* lone = nullptr;
  return std::ranges::count(items_of(key, lone), Py_Ellipsis) > 0;
}

Loop copying(DType from, DType to) { return {.inputs = {from}, .output = to}; }

bool store_element(const Array& array, nb::handle key, const Value& number) {
  if (direct_device(array) == nullptr) return false;
  const std::optional<std::int64_t> offset = offset_of_element(array.layout, key);
  if (!offset) return false;
  // Another thread may be giving the array new memory.
  const array::Evaluation evaluation;
  array.storage->prepare_for_write();
  if (array.storage->idle_native_device() == nullptr ||
      !store_as(number, array.layout.dtype, array.storage->address() + *offset))
    return false;
  array.storage->record_write();
  return true;
}

/// `vector[indices]`, for few indices. The host looks at their range, which takes no kernel.
nb::object gather_few(nb::handle self, nb::handle key) {
  constexpr std::int64_t kMostIndices = 1024;
  if (!is_device_array(key) || is_selection(unresolved(key)) || is_trapping()) return {};
  const Array& table = resolved(self);
  const abi::Layout layout = unresolved(key).layout;
  if (table.layout.rank() != 1 || layout.rank() != 1 || !abi::is_integer(layout.dtype) ||
      layout.size() > kMostIndices)
    return {};
  const int bytes = abi::size_of(layout.dtype);
  SmallVector<std::int64_t, 32> copy(layout.size());
  auto* first = reinterpret_cast<std::byte*>(copy.data());
  array::read(resolved(key), {first, abi::Layout::contiguous(layout.dtype, layout.shape)});
  for (std::int64_t place = 0; place < layout.size(); ++place) {
    const std::int64_t index = abi::Scalar::load(first + place * bytes, layout.dtype).as_integer();
    if (index < 0 || index >= table.layout.shape[0]) return {};
  }
  return gather(std::array{classify_quickly(self), classify_quickly(key)});
}

}  // namespace

std::optional<Array> basic_view(const Array& array, nb::handle key) {
  SmallVector<runtime::Subscript, 6> subscripts;
  PyObject* lone = nullptr;
  for (PyObject* item : items_of(key, lone)) {
    const std::optional<runtime::Subscript> subscript = to_subscript(item);
    if (!subscript) return std::nullopt;
    subscripts.push_back(*subscript);
  }
  return Array{array.storage, runtime::index(array.layout, subscripts), array.is_read_only};
}

nb::object get_item(nb::handle self, nb::handle key) {
  static const nb::handle getitem = nb::object(nb::module_::import_("operator").attr("getitem")).release();
  if (unresolved(self).is_scalar) return {};
  const Array& array = resolved(self);
  if (const std::optional<std::int64_t> offset = offset_of_element(array.layout, key)) {
    if (const runtime::Device* device = direct_device(array)) {
      nb::object element = make_immediate(*device, array.layout.dtype, array.storage->address() + *offset);
      TinySteps::note_scalar();
      return element;
    }
  }
  std::optional<Array> view = basic_view(array, key);
  if (!view) {
    if (nb::object gathered = gather_few(self, key); gathered.is_valid()) return gathered;
    return read_by_numpy("getitem", getitem, nb::make_tuple(self, key), {}, kFewElements);
  }
  if (view->layout.rank() > 0 || has_ellipsis(key)) return to_python(std::move(*view));
  // An element is a snapshot.
  const Value element{.kind = Value::Kind::Array, .type = {view->layout.dtype, 0}, .device_array = &*view};
  return is_trapping() ? nb::object()
                       : python::apply(copying(element.type.dtype, element.type.dtype), {&element, 1});
}

bool set_item(nb::handle self, nb::handle key, nb::handle assigned) {
  if (unresolved(self).is_scalar || is_trapping()) return false;
  const Array& array = resolved(self);
  if (array.is_read_only) return false;
  const Value value = classify_quickly(assigned);
  const DType dtype = array.layout.dtype;
  DType from = dtype;
  if (is_device_array(assigned) && value.kind != Value::Kind::Other) {
    from = value.type.dtype;
    const bool always_fits = from == dtype || (abi::is_float(dtype) && !abi::is_complex(from));
    if (!always_fits) return false;
  } else if ((value.kind != Value::Kind::Number && value.kind != Value::Kind::Complex) ||
             (!value.type.weak && value.type.dtype != dtype)) {
    return false;
  }
  if (value.device_array == nullptr && store_element(array, key, value)) {
    TinySteps::note_scalar();
    return true;
  }
  const std::optional<Array> view = basic_view(array, key);
  // NumPy warns of a conversion's overflow only after it has written.
  if (!view) return from == dtype && set_item_by_numpy(self, key, assigned);
  if (const Array* source = value.device_array) {
    // As after `a[key] += b`.
    if (source->storage == view->storage && runtime::same_elements(source->layout, view->layout)) return true;
    const bool may_be_a_swap =
        PyLong_CheckExact(key.ptr()) && view->layout.rank() > 0 && overlaps(array, *source);
    if (may_be_a_swap || source->layout.rank() > view->layout.rank()) return false;
  }
  const Value target{.kind = Value::Kind::Array, .object = nb::borrow(self), .device_array = &*view};
  return apply_into(copying(from, dtype), {&value, 1}, target).is_valid();
}

}  // namespace pyker::python
