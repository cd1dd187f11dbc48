// The slots of the array class. Python calls them with no look-up, and makes the special methods from them.
#include <array>
#include <exception>
#include <unordered_map>
#include <utility>

#include "array/scalar_reads.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

/// Sets Python's error from the exception that is being handled, as a bound function would.
void translate_exception() noexcept {
  static const nb::handle rethrow = nb::cpp_function([] { throw; }).release();
  Py_XDECREF(PyObject_CallNoArgs(rethrow.ptr()));
}

template <typename Work>
PyObject* guarded(const Work& work) noexcept {
  try {
    return work().release().ptr();
  } catch (...) {
    translate_exception();
    return nullptr;
  }
}

/// For the slots that give a status. `work` gives None or a bool.
template <typename Work>
int guarded_status(const Work& work) noexcept {
  const nb::object result = nb::steal(guarded(work));
  return !result.is_valid() ? -1 : static_cast<int>(result.ptr() == Py_True);
}

bool is_any_array(PyObject* object) {
  return is_device_array(object) ||
         PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(nb::type<Array>().ptr()));
}

struct Operator {
  const char* ufunc;
  int slot;
  const char* method;
  const char* reflected;
  int in_place_slot;
  const char* in_place;
};

constexpr std::array<Operator, 11> kOperators{{
    {"add", Py_nb_add, "__add__", "__radd__", Py_nb_inplace_add, "__iadd__"},
    {"subtract", Py_nb_subtract, "__sub__", "__rsub__", Py_nb_inplace_subtract, "__isub__"},
    {"multiply", Py_nb_multiply, "__mul__", "__rmul__", Py_nb_inplace_multiply, "__imul__"},
    {"divide", Py_nb_true_divide, "__truediv__", "__rtruediv__", Py_nb_inplace_true_divide, "__itruediv__"},
    {"floor_divide", Py_nb_floor_divide, "__floordiv__", "__rfloordiv__", Py_nb_inplace_floor_divide,
     "__ifloordiv__"},
    {"remainder", Py_nb_remainder, "__mod__", "__rmod__", Py_nb_inplace_remainder, "__imod__"},
    {"bitwise_and", Py_nb_and, "__and__", "__rand__", Py_nb_inplace_and, "__iand__"},
    {"bitwise_or", Py_nb_or, "__or__", "__ror__", Py_nb_inplace_or, "__ior__"},
    {"bitwise_xor", Py_nb_xor, "__xor__", "__rxor__", Py_nb_inplace_xor, "__ixor__"},
    {"left_shift", Py_nb_lshift, "__lshift__", "__rlshift__", Py_nb_inplace_lshift, "__ilshift__"},
    {"right_shift", Py_nb_rshift, "__rshift__", "__rrshift__", Py_nb_inplace_rshift, "__irshift__"},
}};

constexpr std::array<Operator, 4> kUnaryOperators{{{"negative", Py_nb_negative, "__neg__"},
                                                   {"positive", Py_nb_positive, "__pos__"},
                                                   {"absolute", Py_nb_absolute, "__abs__"},
                                                   {"invert", Py_nb_invert, "__invert__"}}};

std::array<Value, 2> operands_of(nb::handle left, nb::handle right) {
  return {classify_quickly(left), classify_quickly(right)};
}

/// Either operand may be ours. `quick` gives null for a case that is not its own.
template <typename Quick>
PyObject* call_binary(PyObject* left, PyObject* right, const char* method, const char* reflected,
                      const Quick& quick) noexcept {
  return guarded([&] {
    const bool is_forward = is_any_array(left);
    nb::object result = is_usual(is_forward ? left : right) ? quick() : nb::object();
    if (result.is_valid()) return result;
    return is_forward ? general_method(method)(nb::handle(left), nb::handle(right))
                      : general_method(reflected)(nb::handle(right), nb::handle(left));
  });
}

template <std::size_t kRow>
PyObject* binary(PyObject* left, PyObject* right) noexcept {
  return call_binary(left, right, kOperators[kRow].method, kOperators[kRow].reflected, [&] {
    static const KnownTypes& known = KnownTypes::of(kOperators[kRow].ufunc);
    return known.apply(operands_of(left, right));
  });
}

template <std::size_t kRow>
PyObject* in_place(PyObject* self, PyObject* other) noexcept {
  return call_binary(self, other, kOperators[kRow].in_place, nullptr, [&] {
    static const KnownTypes& known = KnownTypes::of(kOperators[kRow].ufunc);
    return unresolved(self).is_scalar ? known.apply(operands_of(self, other))
                                      : known.update(operands_of(self, other));
  });
}

template <std::size_t kRow>
PyObject* unary(PyObject* self) noexcept {
  return guarded([&] {
    static const KnownTypes& known = KnownTypes::of(kUnaryOperators[kRow].ufunc);
    nb::object result = is_usual(self) ? known.apply(std::array{classify_quickly(self)}) : nb::object();
    return result.is_valid() ? result : general_method(kUnaryOperators[kRow].method)(nb::handle(self));
  });
}

PyObject* compare(PyObject* self, PyObject* other, int operation) noexcept {
  // In the order of Py_LT and the rest.
  constexpr std::array kMethods{"__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"};
  return call_binary(self, other, kMethods[operation], nullptr, [&] {
    static const std::array kKnown{&KnownTypes::of("less"),    &KnownTypes::of("less_equal"),
                                   &KnownTypes::of("equal"),   &KnownTypes::of("not_equal"),
                                   &KnownTypes::of("greater"), &KnownTypes::of("greater_equal")};
    return kKnown[operation]->apply(operands_of(self, other));
  });
}

/// Python's numbers as exponents may have short cuts, of which only the square is taken here.
PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) noexcept {
  if (modulus != Py_None) return Py_NewRef(Py_NotImplemented);
  return call_binary(base, exponent, "__pow__", "__rpow__", [&] {
    static const KnownTypes& square = KnownTypes::of("square");
    static const KnownTypes& any_power = KnownTypes::of("power");
    const std::array<Value, 2> operands = operands_of(base, exponent);
    if (!abi::is_float(abi::part_of(operands[0].type.dtype))) return nb::object();
    if (operands[1].kind == Value::Kind::Number && operands[1].type.weak) {
      const double number = operands[1].scalar.as_real();
      if (number == 2) return square.apply(std::span(operands).first(1));
      if (number == 0.5 || std::abs(number) == 1) return nb::object();
    }
    return any_power.apply(operands);
  });
}

/// Null unless it is one of NumPy's own ufuncs.
const KnownTypes* known_types_of(nb::handle ufunc) {
  // No guarded static: importing can release the GIL.
  static std::unordered_map<PyObject*, const KnownTypes*>* all = nullptr;
  if (all == nullptr) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    auto* made = new std::unordered_map<PyObject*, const KnownTypes*>;
    for (const nb::handle each : nb::borrow<nb::dict>(numpy.attr("__dict__")).values()) {
      if (each.type().is(numpy.attr("ufunc")))
        made->emplace(each.inc_ref().ptr(), &KnownTypes::of(to_string(each.attr("__name__"))));
    }
    all = made;
  }
  const auto found = all->find(ufunc.ptr());
  return found != all->end() ? found->second : nullptr;
}

PyObject* multiply_matrices(PyObject* left, PyObject* right) noexcept {
  return call_binary(left, right, "__matmul__", "__rmatmul__", [&] { return matrix_product(left, right); });
}

PyObject* subscript(PyObject* self, PyObject* key) noexcept {
  return call_binary(self, key, "__getitem__", nullptr, [&] { return get_item(self, key); });
}

PyObject* item_at(PyObject* self, Py_ssize_t index) noexcept {
  return guarded([&] { return checked(PyObject_GetItem(self, nb::int_(index).ptr())); });
}

int assign_subscript(PyObject* self, PyObject* key, PyObject* value) noexcept {
  return guarded_status([&]() -> nb::object {
    if (value == nullptr) return general_method("__delitem__")(nb::handle(self), nb::handle(key));
    if (is_usual(self) && set_item(self, key, value)) return nb::none();
    return general_method("__setitem__")(nb::handle(self), nb::handle(key), nb::handle(value));
  });
}

/// `__array_ufunc__`, by which NumPy's own scalars and ufuncs hand over each operation.
PyObject* call_ufunc(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                     PyObject* keywords) noexcept {
  return guarded([&] {
    const bool is_plain = keywords == nullptr && count > 2 && count <= 4 && PyUnicode_Check(arguments[1]) &&
                          PyUnicode_CompareWithASCIIString(arguments[1], "__call__") == 0;
    if (const KnownTypes* known = is_plain && is_usual(self) ? known_types_of(arguments[0]) : nullptr) {
      // A comparison hands NumPy's scalar over as an array of rank 0.
      const bool is_wrapped = PyArray_CheckExact(arguments[2]) && PyArray_NDIM(as_numpy(arguments[2])) == 0;
      const nb::object first =
          is_wrapped ? nb::object(nb::handle(arguments[2])[nb::tuple()]) : nb::borrow(arguments[2]);
      const std::array<Value, 2> operands = operands_of(first, count == 4 ? arguments[3] : Py_None);
      if (nb::object result = known->apply(std::span(operands).first(count - 2)); result.is_valid())
        return result;
    }
    const nb::object general = checked(PyMethod_New(general_method("__array_ufunc__").ptr(), self));
    return checked(PyObject_Vectorcall(general.ptr(), arguments, count, keywords));
  });
}

/// The element of a real array of rank 0.
std::optional<abi::Scalar> element_of(nb::handle self) {
  if (!is_device_array(self)) return std::nullopt;
  const Array& array = unresolved(self);
  const DType dtype = array.layout.dtype;
  if (array.layout.rank() != 0 || abi::is_complex(dtype)) return std::nullopt;
  if (is_immediate(array)) return abi::Scalar::load(first_element(array), dtype);
  if (is_running_as_python()) return std::nullopt;
  std::int64_t bytes = 0;
  array::read(array, {.data = reinterpret_cast<std::byte*>(&bytes), .layout = {dtype}});
  return abi::Scalar::load(&bytes, dtype);
}

PyObject* convert(PyObject* self, const char* method, PyObject* (*to_type)(PyObject*)) noexcept {
  return guarded([&] {
    const std::optional<abi::Scalar> element = element_of(self);
    return element ? checked(to_type(to_number(*element, true).ptr()))
                   : general_method(method)(nb::handle(self));
  });
}

PyObject* to_float(PyObject* self) noexcept { return convert(self, "__float__", PyNumber_Float); }
PyObject* to_int(PyObject* self) noexcept { return convert(self, "__int__", PyNumber_Long); }

PyObject* to_index(PyObject* self) noexcept {
  return guarded([&] {
    const bool is_integer = is_device_array(self) && abi::is_integer(unresolved(self).layout.dtype);
    const std::optional<abi::Scalar> element = is_integer ? element_of(self) : std::nullopt;
    return element ? to_number(*element, true) : general_method("__index__")(nb::handle(self));
  });
}

int to_bool(PyObject* self) noexcept {
  return guarded_status([&]() -> nb::object {
    const std::optional<abi::Scalar> element = element_of(self);
    return element ? nb::bool_(element->is_true()) : general_method("__bool__")(nb::handle(self));
  });
}

}  // namespace

bool is_usual(nb::handle array) { return is_device_array(array) && !is_running_as_python(); }

std::vector<PyType_Slot> operator_slots() {
  std::vector<PyType_Slot> slots;
  const auto add = [&](int slot, auto* function) {
    slots.push_back({slot, reinterpret_cast<void*>(function)});
  };
  [&]<std::size_t... kRows>(std::index_sequence<kRows...> /*rows*/) {
    (add(kOperators[kRows].slot, binary<kRows>), ...);
    (add(kOperators[kRows].in_place_slot, in_place<kRows>), ...);
  }
  (std::make_index_sequence<kOperators.size()>());
  [&]<std::size_t... kRows>(std::index_sequence<kRows...> /*rows*/) {
    (add(kUnaryOperators[kRows].slot, unary<kRows>), ...);
  }
  (std::make_index_sequence<kUnaryOperators.size()>());
  add(Py_tp_richcompare, compare);
  add(Py_nb_power, power);
  add(Py_nb_matrix_multiply, multiply_matrices);
  add(Py_mp_subscript, subscript);
  add(Py_sq_item, item_at);
  add(Py_mp_ass_subscript, assign_subscript);
  add(Py_nb_float, to_float);
  add(Py_nb_int, to_int);
  add(Py_nb_index, to_index);
  add(Py_nb_bool, to_bool);
  static std::array<PyMethodDef, 2> methods{
      {{"__array_ufunc__", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call_ufunc)),
        METH_FASTCALL | METH_KEYWORDS, nullptr}}};
  add(Py_tp_methods, methods.data());
  return slots;
}

}  // namespace pyker::python
