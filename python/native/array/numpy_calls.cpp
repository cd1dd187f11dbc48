#include "python/native/array/numpy_calls.h"

#include <algorithm>

#include "array/interpreter.h"
#include "array/store.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"
#include "python/native/call/library_call.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using runtime::Array;

bool is_sequence(nb::handle value) {
  return PyTuple_CheckExact(value.ptr()) || PyList_CheckExact(value.ptr());
}

/// NumPy runs none of the user's code for it, and it holds no other library's array.
bool is_plain(nb::handle value) {
  PyObject* const raw = value.ptr();
  return value.is_none() || raw == Py_Ellipsis || PyLong_CheckExact(raw) || PyBool_Check(raw) ||
         PyFloat_CheckExact(raw) || PyComplex_CheckExact(raw) || PyUnicode_CheckExact(raw) ||
         PySlice_Check(raw) || PyRange_Check(raw) || PyType_Check(raw) || PyArray_DescrCheck(raw) ||
         PyArray_IsScalar(raw, Number) || PyArray_IsScalar(raw, Bool);
}

/// One call's arguments on their way to NumPy, and its result on the way back.
class NumpyCall {
 public:
  explicit NumpyCall(std::int64_t most_elements) : elements_left_(most_elements) {}

  bool admit(nb::handle value, int depth = 0) {
    constexpr int kDeepest = 4;
    if (is_sequence(value)) {
      return depth < kDeepest &&
             std::all_of(value.begin(), value.end(), [&](nb::handle item) { return admit(item, depth + 1); });
    }
    std::int64_t elements = 1;
    if (is_device_array(value)) {
      if (is_selection(unresolved(value))) return false;
      const Array& array = resolved(value);
      if (!array.storage->device().has_addressable_buffers) return false;
      arrays_.push_back(classify_operand(nb::borrow(value)));
      elements = array.layout.size();
    } else if (PyArray_CheckExact(value.ptr()) && dtype_of(*PyArray_DESCR(as_numpy(value)))) {
      elements = PyArray_SIZE(as_numpy(value));
    } else if (!is_plain(value)) {
      return false;
    }
    return (elements_left_ -= elements) >= 0;
  }

  /// For what has been admitted. Null if NumPy is not to do the work.
  const runtime::Device* choose_device() {
    if (arrays_.empty() || is_trapping() || is_running_as_python()) return nullptr;
    devices_ = settings_for(arrays_).devices;
    return array::may_use_numpy(*devices_.front()) ? devices_.front() : nullptr;
  }

  nb::object to_numpy(nb::handle value) {
    if (is_sequence(value)) return map_items(value, [&](nb::handle item) { return to_numpy(item); });
    if (!is_device_array(value)) return nb::borrow(value);
    const Array& array = *nb::inst_ptr<Array>(value);
    // It stays writable, since some of NumPy's functions copy an array that is not.
    nb::object view = owning_numpy_view(array.on_host());
    if (array.is_scalar) return checked(PyArray_Return(as_numpy(view.release())));
    views_.emplace_back(view, value);
    return view;
  }

  /// Null if a view of an argument is part of it.
  nb::object from_numpy(nb::handle value) const {
    if (PyTuple_Check(value.ptr()) || PyList_CheckExact(value.ptr()))
      return map_items(value, [&](nb::handle item) { return from_numpy(item); });
    for (const auto& [view, array] : views_) {
      if (value.is(view)) return nb::borrow(array);
      if (PyArray_Check(value.ptr()) && PyArray_BASE(as_numpy(value)) == view.ptr()) return {};
    }
    const bool is_scalar = PyArray_IsScalar(value.ptr(), Generic);
    const nb::object theirs =
        is_scalar ? checked(PyArray_FromScalar(value.ptr(), nullptr)) : nb::borrow(value);
    if (!PyArray_CheckExact(theirs.ptr()) || !dtype_of(*PyArray_DESCR(as_numpy(theirs))) ||
        PyArray_ISBYTESWAPPED(as_numpy(theirs)))
      return nb::borrow(value);
    const runtime::HostArray source = host_array_of(theirs);
    const abi::Layout& layout = source.layout;
    Array ours = array::allocate(
        devices_, runtime::dense_layout(layout.dtype, layout.shape,
                                        runtime::memory_order(std::array{&layout}, layout.rank())));
    ours.copy_from(source);
    ours.is_scalar = is_scalar;
    return to_python(std::move(ours));
  }

 private:
  /// A list, a tuple or a named tuple. Null if an item is.
  template <typename Convert>
  static nb::object map_items(nb::handle sequence, const Convert& convert) {
    nb::list items;
    for (const nb::handle item : sequence) {
      const nb::object converted = convert(item);
      if (!converted.is_valid()) return {};
      items.append(converted);
    }
    if (PyList_CheckExact(sequence.ptr())) return items;
    return PyTuple_CheckExact(sequence.ptr()) ? nb::tuple(items) : sequence.type()(*items);
  }

  std::int64_t elements_left_;
  Values arrays_;
  runtime::DeviceList devices_;
  SmallVector<std::pair<nb::object, nb::handle>, 4> views_;
};

}  // namespace

nb::object read_by_numpy(const std::string& name, nb::handle function, const nb::tuple& args,
                         nb::handle keywords, std::int64_t most_elements) {
  NumpyCall call(most_elements);
  if (!call.admit(args) || (keywords.is_valid() && !call.admit(nb::borrow<nb::dict>(keywords).values())))
    return {};
  const runtime::Device* device = call.choose_device();
  if (device == nullptr) return {};
  const nb::object positional = call.to_numpy(args);
  nb::object named;
  if (keywords.is_valid()) {
    named = nb::dict();
    for (const auto& [keyword, value] : nb::borrow<nb::dict>(keywords)) named[keyword] = call.to_numpy(value);
  }
  return call.from_numpy(as_launch(
      name, *device, [&] { return checked(PyObject_Call(function.ptr(), positional.ptr(), named.ptr())); }));
}

bool set_item_by_numpy(nb::handle array, nb::handle key, nb::handle value) {
  NumpyCall call(kFewElements);
  if (!call.admit(array) || !call.admit(key) || !call.admit(value)) return false;
  const runtime::Device* device = call.choose_device();
  if (device == nullptr) return false;
  const nb::object their_key = call.to_numpy(key);
  const nb::object their_value = call.to_numpy(value);
  const nb::object target = owning_numpy_view(nb::inst_ptr<Array>(array)->lend());
  as_launch("setitem", *device, [&] {
    target[their_key] = their_value;
    return nb::none();
  });
  return true;
}

}  // namespace pyker::python
