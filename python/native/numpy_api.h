// NumPy's C API, which `bridge()` imports.
#pragma once

#include <optional>

#include "abi/dtype.h"
#include "abi/scalar.h"
#include "python/native/bridge.h"
#include "runtime/host_array.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL pyker_numpy_api
#ifndef PYKER_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#define NO_IMPORT_UFUNC
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

namespace pyker::python {

void import_numpy_api();

inline PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

int type_number_of(abi::DType dtype);
/// Empty if kernels do not have the type.
std::optional<abi::DType> dtype_of(const PyArray_Descr& descriptor);

/// A NumPy array on that memory. Only the second keeps it alive.
nb::object numpy_view(const runtime::HostArray& array);
nb::object owning_numpy_view(runtime::HostArray array);
/// Python's own number if `is_weak`, and else NumPy's. It is no float16.
nb::object to_number(abi::Scalar value, bool is_weak);

}  // namespace pyker::python
