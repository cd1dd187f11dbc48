#define PYKER_DEFINES_NUMPY_API
#include "python/native/numpy_api.h"

#include <array>

namespace pyker::python {

using abi::DType;

void import_numpy_api() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

int type_number_of(DType dtype) {
  // In the order of abi::DType.
  constexpr std::array<int, 14> kNumbers{NPY_BOOL,    NPY_INT8,    NPY_INT16,     NPY_INT32,     NPY_INT64,
                                         NPY_UINT8,   NPY_UINT16,  NPY_UINT32,    NPY_UINT64,    NPY_FLOAT16,
                                         NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};
  return kNumbers[static_cast<std::size_t>(dtype)];
}

std::optional<DType> dtype_of(const PyArray_Descr& descriptor) {
  const int number = descriptor.type_num;
  switch (number) {
    case NPY_BOOL: return DType::Bool;
    case NPY_HALF: return DType::Float16;
    case NPY_FLOAT: return DType::Float32;
    case NPY_DOUBLE: return DType::Float64;
    case NPY_CFLOAT: return DType::Complex64;
    case NPY_CDOUBLE: return DType::Complex128;
    default: break;
  }
  if (!PyTypeNum_ISINTEGER(number)) return std::nullopt;
  return abi::integer_type(static_cast<int>(descriptor.elsize), PyTypeNum_ISSIGNED(number));
}

nb::object numpy_view(const runtime::HostArray& array) {
  const abi::Layout& layout = array.layout;
  return checked(PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(type_number_of(layout.dtype)),
                                      layout.rank(), reinterpret_cast<const npy_intp*>(layout.shape.data()),
                                      reinterpret_cast<const npy_intp*>(layout.strides.data()),
                                      array.data + layout.offset, array.writable ? NPY_ARRAY_WRITEABLE : 0,
                                      nullptr));
}

nb::object owning_numpy_view(runtime::HostArray array) {
  auto held = std::make_unique<runtime::HostArray>(std::move(array));
  nb::capsule owner(held.get(), [](void* own) noexcept { delete static_cast<runtime::HostArray*>(own); });
  nb::object view = numpy_view(*held.release());
  if (PyArray_SetBaseObject(as_numpy(view), owner.release().ptr()) != 0) throw nb::python_error();
  return view;
}

nb::object to_number(abi::Scalar value, bool is_weak) {
  const DType type = value.type();
  if (!is_weak) {
    const nb::object descriptor =
        nb::steal(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type_number_of(type))));
    std::int64_t bytes = 0;
    value.store(&bytes);
    return checked(PyArray_Scalar(&bytes, reinterpret_cast<PyArray_Descr*>(descriptor.ptr()), nullptr));
  }
  if (abi::is_float(type)) return nb::float_(value.as_real());
  if (type == DType::Bool) return nb::bool_(value.is_true());
  if (type == DType::UInt64) return nb::int_(static_cast<std::uint64_t>(value.as_integer()));
  return nb::int_(value.as_integer());
}

}  // namespace pyker::python
