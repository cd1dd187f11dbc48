#include "python/native/array/immediates.h"

#include <cstring>

#include "array/interpreter.h"
#include "array/store.h"
#include "python/native/array/array.h"
#include "python/native/array/numpy_calls.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

/// Whether `pk.use` leaves work on the device.
bool is_chosen(const runtime::Device& device) {
  nb::object used = value_of(bridge().chosen_devices);
  if (!used.is_valid()) return true;
  // The list is kept, so that no other can take its address.
  static auto& last = *new std::pair<nb::object, const runtime::Device*>;
  if (!used.is(last.first)) last = {used, nb::cast<const runtime::Device*>(used[0])};
  return last.second == &device;
}

/// Making and freeing an object costs more than the arithmetic, so one that nothing else holds is used again.
class ScalarPool {
 public:
  /// Null if all that it looks at are in use.
  PyObject* find_spare() {
    constexpr int kTries = 4;
    for (int tried = 0; tried < kTries; ++tried) {
      PyObject* candidate = scalars_[next_ = (next_ + 1) % scalars_.size()];
      if (candidate == nullptr || Py_REFCNT(candidate) != 1 || !is_immediate(unresolved(candidate))) continue;
      const auto* start = reinterpret_cast<const char*>(candidate);
      if (*reinterpret_cast<PyObject* const*>(start + Py_TYPE(candidate)->tp_weaklistoffset) == nullptr)
        return candidate;
    }
    return nullptr;
  }

  void add(nb::handle scalar) { nb::steal(std::exchange(scalars_[next_], scalar.inc_ref().ptr())); }

 private:
  std::array<PyObject*, 16> scalars_{};
  std::size_t next_ = 0;
};

}  // namespace

const runtime::Device* direct_device(const Array& array) {
  const runtime::Device* device =
      array.storage ? array.storage->idle_native_device() : array.immediate.device;
  const bool is_direct = device != nullptr && array.layout.dtype != DType::Float16 &&
                         array::may_use_numpy(*device) && is_chosen(*device);
  return is_direct ? device : nullptr;
}

nb::object make_immediate(const runtime::Device& device, DType dtype, const std::byte* element) {
  static ScalarPool pool;
  const auto fill = [&](Array& scalar) {
    scalar.layout.dtype = dtype;
    scalar.immediate.device = &device;
    array::copy_element(dtype, element, scalar.immediate.bytes.data());
  };
  if (PyObject* spare = pool.find_spare()) {
    fill(unresolved(spare));
    return nb::borrow(spare);
  }
  // The element is read first, since making an object may run the collector, and so any code.
  Array scalar{.is_scalar = true};
  fill(scalar);
  nb::object made = to_python(std::move(scalar));
  pool.add(made);
  return made;
}

void resolve_array(nb::handle object) {
  Array& own = unresolved(object);
  if (!is_immediate(own)) {
    object.attr("_selection").attr("resolve")(object);
    return;
  }
  const runtime::Immediate value = own.immediate;
  Array stored = array::allocate({value.device}, own.layout);
  array::copy_element(own.layout.dtype, value.bytes.data(), stored.storage->address());
  stored.storage->record_write();
  if (own.storage) return;
  own.storage = std::move(stored.storage);
  own.immediate = {};
}

Value classify_quickly(nb::handle object) {
  if (!is_device_array(object)) return classify_operand(nb::borrow(object));
  const Array& array = unresolved(object);
  const DType dtype = array.layout.dtype;
  if (is_selection(array)) return {Value::Kind::Other};
  if (!array.is_scalar || (!is_immediate(array) && direct_device(array) == nullptr))
    return {Value::Kind::Array, nb::borrow(object), {dtype, array.layout.rank()}, {}, &array};
  if (abi::is_complex(dtype)) return {Value::Kind::Complex, nb::borrow(object), {dtype}};
  return {Value::Kind::Number, nb::borrow(object), {dtype}, abi::Scalar::load(first_element(array), dtype)};
}

std::optional<std::array<abi::Scalar, 2>> parts_as(const Value& number, DType dtype) {
  const DType part = abi::part_of(dtype);
  if (number.kind == Value::Kind::Complex) {
    if (!abi::is_complex(dtype)) return std::nullopt;
    if (is_device_array(number.object)) {
      const std::byte* element = first_element(unresolved(number.object));
      const DType own = abi::part_of(number.type.dtype);
      return {{abi::Scalar::load(element, own).cast(part),
               abi::Scalar::load(element + abi::size_of(own), own).cast(part)}};
    }
    const Py_complex parts = PyComplex_AsCComplex(number.object.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return {{abi::Scalar::real(parts.real, part), abi::Scalar::real(parts.imag, part)}};
  }
  if (number.kind != Value::Kind::Number) return std::nullopt;
  const abi::Scalar given = number.scalar;
  if (given.type() == dtype) return {{given}};
  const abi::Scalar real = given.cast(part);
  if (part == DType::Float32 || part == DType::Float64) return {{real, abi::Scalar::real(0, part)}};
  const bool is_kept = !abi::is_float(given.type()) && !abi::is_float(part) &&
                       real.as_real() == given.as_real() && real.cast(given.type()) == given;
  if (!is_kept) return std::nullopt;
  return {{real}};
}

bool store_as(const Value& number, DType dtype, std::byte* element) {
  if (number.kind == Value::Kind::Number && number.scalar.type() == dtype) {
    number.scalar.store(element);
    return true;
  }
  const std::optional<std::array<abi::Scalar, 2>> parts = parts_as(number, dtype);
  if (!parts) return false;
  (*parts)[0].store(element);
  if (abi::is_complex(dtype)) (*parts)[1].store(element + abi::size_of(dtype) / 2);
  return true;
}

}  // namespace pyker::python
