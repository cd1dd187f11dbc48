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
void install_inner_loops();

/// The operators, subscripts and conversions of the class, and its commonest methods. Each does the usual
/// cases with no Python, and leaves all others, errors included, to `general_method`.
std::vector<PyType_Slot> operator_slots();
void define_reductions(nb::class_<runtime::Array>& type, nb::module_& module);
void define_views(nb::class_<runtime::Array>& type, nb::module_& module);
/// From pyker._array.forwarding.GENERAL_METHODS.
inline nb::object general_method(const char* name) { return bridge().general_methods[name]; }
/// Not so for records, nor in a kernel that runs as Python, where an array is its NumPy view.
bool is_usual(nb::handle array);

/// These give null or false for a case that is not usual.
nb::object get_item(nb::handle self, nb::handle key);
bool set_item(nb::handle self, nb::handle key, nb::handle assigned);
nb::object matrix_product(nb::handle left, nb::handle right);

/// The view for a key of ints, slices, None and `...`; empty for any other key.
std::optional<runtime::Array> basic_view(const runtime::Array& array, nb::handle key);
/// Whether their extents meet.
bool overlaps(const runtime::Array& array, const runtime::Array& other);

/// An array on memory in the machine's byte order. Kernels treat it as a NumPy argument.
runtime::Array borrow(runtime::HostArray host, const runtime::Device& borrower);

Values classify_all(nb::handle operands);
/// Empty if NumPy must say what becomes of the number.
std::optional<array::Operand> number_as(const Value& value, abi::DType dtype);

}  // namespace pyker::python
