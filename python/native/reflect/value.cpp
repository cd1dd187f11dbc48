#include "python/native/reflect/value.h"

#include <optional>

#include "python/native/call/kernel.h"
#include "python/native/numpy_api.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

constexpr unsigned kWarnsOnWrite = 1U << 31U;

bool is_instance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

Value number(nb::object object, abi::Scalar scalar, bool weak) {
  return {Value::Kind::Number, std::move(object), {scalar.type(), abi::ArgumentType::kScalar, weak}, scalar};
}

Value other(nb::object object) { return {Value::Kind::Other, std::move(object)}; }

Value classify_int(nb::object object) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  return overflow != 0 ? other(std::move(object))
                       : number(std::move(object), abi::Scalar::integer(value), true);
}

/// As pyker._reflection.Sort.
enum class Sort : std::uint8_t {
  Other,
  Instance,
  DeviceRecords,
  Vectorized,
  Array,
  NamedArray,
  Offloaded,
  MadeInKernels,
  Tuple
};

Sort sort_of(nb::handle type) {
  // The cache keeps each class alive, so that no other can take its address.
  constexpr std::size_t kMostKept = 1024;
  static const nb::handle known = nb::dict().release();
  if (PyObject* found = PyDict_GetItem(known.ptr(), type.ptr()))
    return static_cast<Sort>(PyLong_AsLong(found));
  const nb::object sort = bridge().module.attr("sort_of")(type);
  if (nb::len(known) == kMostKept) PyDict_Clear(known.ptr());
  if (PyDict_SetItem(known.ptr(), type.ptr(), sort.ptr()) != 0) PyErr_Clear();
  return static_cast<Sort>(nb::cast<int>(sort));
}

Value records(nb::object object, bool has_named_parts) {
  const int rank = nb::cast<int>(object.attr("ndim"));
  return {.kind = Value::Kind::Records,
          .object = std::move(object),
          .type = {abi::DType::UInt8, rank},
          .has_named_parts = has_named_parts};
}

Value classify_numpy_array(nb::object object) {
  const Sort sort = object.type().is(bridge().numpy_array) ? Sort::Array : sort_of(object.type());
  if (sort == Sort::Other) return other(std::move(object));
  const std::optional<abi::DType> dtype = dtype_of(*PyArray_DESCR(as_numpy(object)));
  const int rank = PyArray_NDIM(as_numpy(object));
  const bool is_recarray = sort == Sort::NamedArray && is_instance(object, bridge().numpy_records);
  if (dtype)
    return {.kind = Value::Kind::Array,
            .object = std::move(object),
            .type = {*dtype, rank},
            .has_named_parts = sort == Sort::NamedArray && !is_recarray};
  return object.attr("dtype").attr("names").is_none() ? other(std::move(object))
                                                      : records(std::move(object), is_recarray);
}

Value classify_numpy_scalar(nb::object object) {
  const nb::object descriptor = checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object.ptr())));
  const std::optional<abi::DType> dtype = dtype_of(*reinterpret_cast<PyArray_Descr*>(descriptor.ptr()));
  if (!dtype) return other(std::move(object));
  if (abi::is_complex(*dtype)) return {Value::Kind::Complex, std::move(object), {*dtype}};
  std::int64_t bytes = 0;
  PyArray_ScalarAsCtype(object.ptr(), &bytes);
  return number(std::move(object), abi::Scalar::load(&bytes, *dtype), false);
}

Value classify_by_class(nb::object object) {
  if (PyType_Check(object.ptr())) {
    const Sort sort = sort_of(object);
    const bool has_fields = sort == Sort::Instance || sort == Sort::MadeInKernels;
    return {has_fields ? Value::Kind::Class : Value::Kind::Other, std::move(object)};
  }
  switch (sort_of(object.type())) {
    case Sort::Instance: return {Value::Kind::Instance, std::move(object)};
    case Sort::DeviceRecords: return records(std::move(object), false);
    case Sort::Vectorized: return {Value::Kind::Vectorized, std::move(object)};
    case Sort::Offloaded: return classify_operand(object.attr("__wrapped__"));
    case Sort::Tuple: return {Value::Kind::Tuple, std::move(object)};
    default: return other(std::move(object));
  }
}

}  // namespace

Value classify(nb::object object) {
  Value value = classify_operand(std::move(object));
  if (value.device_array == nullptr || !value.device_array->is_scalar) return value;
  return classify_operand(value.object.attr("get")()[nb::tuple()]);
}

Value classify_operand(nb::object object) {
  static const nb::handle device_array_type = nb::type<runtime::Array>();
  PyObject* const raw = object.ptr();
  if (raw == nullptr) return {};
  // Exact types only: a subclass, such as np.float64 of float, may have other arithmetic.
  if (PyFloat_CheckExact(raw))
    return number(std::move(object), abi::Scalar::real(PyFloat_AS_DOUBLE(raw)), true);
  if (PyLong_CheckExact(raw)) return classify_int(std::move(object));
  if (PyBool_Check(raw)) return number(std::move(object), abi::Scalar::boolean(raw == Py_True), true);
  if (is_instance(object, device_array_type) && nb::inst_ready(object)) {
    const runtime::Array* array = &resolved(object);
    return {Value::Kind::Array, std::move(object), {array->layout.dtype, array->layout.rank()}, {}, array};
  }
  if (is_instance(object, bridge().numpy_array)) return classify_numpy_array(std::move(object));
  if (is_instance(object, bridge().numpy_scalar)) return classify_numpy_scalar(std::move(object));
  if (raw == Py_None) return {Value::Kind::None, std::move(object)};
  if (PyTuple_CheckExact(raw)) return {Value::Kind::Tuple, std::move(object)};
  if (PyUnicode_CheckExact(raw)) return {Value::Kind::String, std::move(object)};
  if (PyComplex_CheckExact(raw))
    return {
        Value::Kind::Complex, std::move(object), {abi::DType::Complex128, abi::ArgumentType::kScalar, true}};
  if (bridge().library.contains(raw)) return {Value::Kind::Library, std::move(object)};
  // Cython's prange is a method, of an object that holds nothing.
  if (PyMethod_Check(raw) && bridge().library.contains(PyMethod_GET_FUNCTION(raw)))
    return {Value::Kind::Library, nb::borrow(PyMethod_GET_FUNCTION(raw))};
  if (PyFunction_Check(raw)) return {Value::Kind::Function, std::move(object)};
  if (nb::object function = function_of_kernel(object); function.is_valid()) {
    return {.kind = Value::Kind::Function,
            .object = std::move(function),
            .kernel = is_task(object) ? nb::object() : object};
  }
  return classify_by_class(std::move(object));
}

runtime::HostArray host_array_of(nb::handle array) {
  const std::optional<abi::DType> dtype =
      is_instance(array, bridge().numpy_array) ? dtype_of(*PyArray_DESCR(as_numpy(array))) : std::nullopt;
  if (!dtype) throw runtime::WrongType("expected a NumPy array of bools or numbers");
  PyArrayObject* const theirs = as_numpy(array);
  const int rank = PyArray_NDIM(theirs);
  const auto release = [](PyObject* object) {
    const nb::gil_scoped_acquire gil;
    Py_DECREF(object);
  };
  return {.data = static_cast<std::byte*>(PyArray_DATA(theirs)),
          .layout = {*dtype, 0, abi::Shape(PyArray_DIMS(theirs), PyArray_DIMS(theirs) + rank),
                     abi::Shape(PyArray_STRIDES(theirs), PyArray_STRIDES(theirs) + rank)},
          .byte_swapped = PyArray_ISBYTESWAPPED(theirs),
          // As in the buffer protocol, which counts what `broadcast_arrays` gives as read-only.
          .writable = (PyArray_FLAGS(theirs) & (NPY_ARRAY_WRITEABLE | kWarnsOnWrite)) == NPY_ARRAY_WRITEABLE,
          .owner = std::shared_ptr<PyObject>(array.inc_ref().ptr(), release)};
}

void refuse_argument(std::string_view kernel, std::string_view name, const Value& value) {
  const nb::object error = bridge().module.attr("argument_error")(to_str(kernel), to_str(name), value.object);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

LaunchArguments::LaunchArguments(std::span<const Value> values) {
  arguments_.reserve(values.size());
  for (const Value& value : values) {
    runtime::LaunchArgument& argument = arguments_.emplace_back();
    argument.scalar = value.scalar;
    argument.array = value.device_array;
    if (value.kind != Value::Kind::Array || value.device_array != nullptr) continue;
    // Once, so that the pointers into it stay good.
    host_arrays_.reserve(values.size());
    argument.host_array = &host_arrays_.emplace_back(host_array_of(value.object));
    if (argument.host_array->layout.dtype != value.type.dtype ||
        argument.host_array->layout.rank() != value.type.rank) {
      throw runtime::WrongType("an array's dtype or rank changed during the call");
    }
  }
}

}  // namespace pyker::python
