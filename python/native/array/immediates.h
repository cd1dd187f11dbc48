// Scalars of the native device that are held by value. Reading an element, computing with such scalars and
// storing one need no storage, graph or launch. One gets a storage only when other code asks for its array.
#pragma once

#include <optional>
#include <span>

#include "python/native/reflect/value.h"

namespace pyker::python {

/// The array of an initialised pk.ndarray, which may have no storage yet.
inline runtime::Array& unresolved(nb::handle array) { return *nb::inst_ptr<runtime::Array>(array); }
inline bool is_immediate(const runtime::Array& array) { return array.immediate.device != nullptr; }
/// Then only its type and its rank are known. `pyker.numpy._machinery.selections` has the rest.
inline bool is_selection(const runtime::Array& array) { return !array.storage && !is_immediate(array); }

/// The native device on which this thread may now use the array's elements itself, or null.
const runtime::Device* direct_device(const runtime::Array& array);
/// The bytes of its first element, if it has a `direct_device`.
inline const std::byte* first_element(const runtime::Array& array) {
  return is_immediate(array) ? array.immediate.bytes.data() : array.storage->address() + array.layout.offset;
}

/// `dtype` is not float16.
nb::object make_immediate(const runtime::Device& device, abi::DType dtype, const std::byte* element);

/// As `classify_operand`, but a scalar that can be read at once is a Number or a Complex, and a lazy
/// selection is Other.
Value classify_quickly(nb::handle object);

/// A number as the type's real and imaginary parts. Empty if NumPy must say what becomes of it.
std::optional<std::array<abi::Scalar, 2>> parts_as(const Value& number, abi::DType dtype);
/// Writes those as an element, which is no float16, and tells whether there were any.
bool store_as(const Value& number, abi::DType dtype, std::byte* element);

}  // namespace pyker::python
