// Arrays as Python sees them.
#pragma once

#include <optional>
#include <vector>

#include "array/expression.h"
#include "python/native/reflect/value.h"

namespace pyker::python {

/// A new pk.ndarray.
nb::object to_python(runtime::Array array);

nb::tuple to_tuple(const runtime::Shape& values);
/// A huge length is clamped, so that it is refused as any impossible one is.
runtime::Shape to_shape(nb::handle lengths);
abi::DType to_dtype(nb::handle name);

/// Makes NumPy do what the array core sends to the host.
void install_host_evaluator();

/// An array on memory in the machine's byte order. Kernels treat it as a NumPy argument.
runtime::Array borrow(runtime::HostArray host, const runtime::Device& borrower);

std::vector<Value> classify_all(nb::handle operands);
/// Empty if NumPy must say what becomes of the number.
std::optional<array::Operand> number_as(const Value& value, abi::DType dtype);

}  // namespace pyker::python
