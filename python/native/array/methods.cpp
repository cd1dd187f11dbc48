// The operators and the commonest methods of pk.ndarray. Each does the usual cases here, with no Python, and
// leaves all others, errors included, to its namesake in pyker._array.forwarding.GENERAL_METHODS.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "array/interpreter.h"
#include "array/store.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/call/library_call.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

/// Not so for records, nor in a kernel that runs as Python, where an array is its NumPy view.
bool is_usual(nb::handle self) { return is_device_array(self) && !is_running_as_python(); }

const Array& array_of(nb::handle self) { return *nb::inst_ptr<Array>(self); }

nb::object general(const char* name) { return bridge().general_methods[name]; }

std::array<Value, 2> operands_of(nb::handle left, nb::handle right) {
  return {classify_operand(nb::borrow(left)), classify_operand(nb::borrow(right))};
}

/// `quick` gives null for a case that is not its own.
template <typename Quick>
void define_unary(nb::class_<Array>& type, const char* name, Quick quick) {
  type.def(name, [name, quick](nb::handle self) {
    nb::object result = is_usual(self) ? quick(self) : nb::object();
    return result.is_valid() ? result : general(name)(self);
  });
}

template <typename Quick>
void define_binary(nb::class_<Array>& type, const char* name, Quick quick) {
  type.def(
      name,
      [name, quick](nb::handle self, nb::handle other) {
        nb::object result = is_usual(self) ? quick(self, other) : nb::object();
        return result.is_valid() ? result : general(name)(self, other);
      },
      nb::arg().none());
}

const char* special(const char* prefix, const char* operation) {
  return lasting(fmt::format("__{}{}__", prefix, operation)).data();
}

void define_comparison(nb::class_<Array>& type, const char* operation, const char* ufunc) {
  define_binary(type, special("", operation),
                [known = &KnownTypes::of(ufunc)](nb::handle self, nb::handle other) {
                  return known->apply(operands_of(self, other));
                });
}

void define_operator(nb::class_<Array>& type, const char* operation, const char* ufunc) {
  const KnownTypes* known = &KnownTypes::of(ufunc);
  define_comparison(type, operation, ufunc);
  define_binary(type, special("r", operation), [known](nb::handle self, nb::handle other) {
    return known->apply(operands_of(other, self));
  });
  define_binary(type, special("i", operation), [known](nb::handle self, nb::handle other) {
    return array_of(self).is_scalar ? known->apply(operands_of(self, other))
                                    : known->update(operands_of(self, other));
  });
}

/// Python's numbers as exponents may have short cuts, of which only the square is taken here.
nb::object power(nb::handle base, nb::handle exponent) {
  static const KnownTypes& square = KnownTypes::of("square");
  static const KnownTypes& any_power = KnownTypes::of("power");
  const std::array<Value, 2> operands = operands_of(base, exponent);
  if (!abi::is_float(abi::part_of(operands[0].type.dtype))) return {};
  if (operands[1].kind == Value::Kind::Number && operands[1].type.weak) {
    const double number = operands[1].scalar.as_real();
    if (number == 2) return square.apply(std::span(operands).first(1));
    if (number == 0.5 || std::abs(number) == 1) return {};
  }
  return any_power.apply(operands);
}

/// Of vectors or matrices of floats, which have one type and fit. BLAS works in the arrays' own memory.
nb::object multiply_by_numpy(const Array& left, const Array& right, const array::Settings& settings) {
  const runtime::Device& device = settings.device();
  for (const Array* operand : {&left, &right}) {
    const abi::Layout& layout = operand->layout;
    // NumPy multiplies a matrix with gaps without BLAS.
    const bool is_quick = layout.rank() == 1 || layout.size() <= kFewElements || runtime::is_dense(layout);
    if (&operand->storage->device() != &device || !is_quick) return {};
  }
  runtime::Shape shape(left.layout.shape.begin(), left.layout.shape.end() - 1);
  shape.insert(shape.end(), right.layout.shape.begin() + 1, right.layout.shape.end());
  Array result = array::allocate(
      settings.devices, runtime::layout_for_new_array(device, left.layout.dtype, shape, runtime::Order::C));
  if (&result.storage->device() != &device) return {};
  static const nb::handle matmul = nb::object(nb::module_::import_("numpy").attr("matmul")).release();
  const std::array memory{left.on_host(), right.on_host(), result.on_host()};
  as_launch("matmul", device,
            [&] { return matmul(numpy_view(memory[0]), numpy_view(memory[1]), numpy_view(memory[2])); });
  result.is_scalar = shape.empty();
  return to_python(std::move(result));
}

nb::object matrix_product(nb::handle self, nb::handle other) {
  static const KnownTypes& multiply = KnownTypes::of("multiply");
  static const KnownTypes& add = KnownTypes::of("add");
  if (!is_usual(other) || is_trapping()) return {};
  const abi::Layout& left = array_of(self).layout;
  const abi::Layout& right = array_of(other).layout;
  const auto suits = [&](const abi::Layout& layout) {
    return layout.dtype == left.dtype && (layout.rank() == 1 || layout.rank() == 2) && layout.size() > 0;
  };
  const DType part = abi::part_of(left.dtype);
  if ((part != DType::Float32 && part != DType::Float64) || !suits(left) || !suits(right) ||
      left.shape.back() != right.shape.front() || left.shape.back() == 1)
    return {};
  const std::array<Value, 2> operands = operands_of(self, other);
  const array::Settings settings = settings_for(operands);
  if (array::may_use_numpy(settings.device()))
    return multiply_by_numpy(array_of(self), array_of(other), settings);
  if (left.rank() + right.rank() > 2 || !settings.device().runs_compiled_code) return {};
  return add.reduce(classify_operand(multiply.apply(operands)), nb::none(), nb::none(), false);
}

bool has_ellipsis(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return key.ptr() == Py_Ellipsis;
  const auto items = nb::borrow<nb::tuple>(key);
  return std::any_of(items.begin(), items.end(), [](nb::handle item) { return item.ptr() == Py_Ellipsis; });
}

Loop copying(DType from, DType to) { return {.inputs = {from}, .output = to}; }

nb::object get_item(nb::handle self, nb::handle key) {
  static const nb::handle getitem = nb::object(nb::module_::import_("operator").attr("getitem")).release();
  if (array_of(self).is_scalar) return {};
  std::optional<Array> view = basic_view(array_of(self), key);
  if (!view) return read_by_numpy("getitem", getitem, nb::make_tuple(self, key), {}, kFewElements);
  if (view->layout.rank() > 0 || has_ellipsis(key)) return to_python(std::move(*view));
  // An element is a snapshot.
  const Value element{.kind = Value::Kind::Array, .type = {view->layout.dtype, 0}, .device_array = &*view};
  return is_trapping() ? nb::object()
                       : python::apply(copying(element.type.dtype, element.type.dtype), {&element, 1});
}

bool set_item(nb::handle self, nb::handle key, nb::handle assigned) {
  const Array& array = array_of(self);
  if (array.is_scalar || array.is_read_only || is_trapping()) return false;
  const std::optional<Array> view = basic_view(array, key);
  const Value value = classify_operand(nb::borrow(assigned));
  const DType dtype = array.layout.dtype;
  DType from = dtype;
  if (const Array* source = value.device_array) {
    from = source->layout.dtype;
    const bool always_fits = from == dtype || (abi::is_float(dtype) && !abi::is_complex(from));
    if (!always_fits) return false;
  } else if (value.kind != Value::Kind::Number || (!value.type.weak && value.type.dtype != dtype)) {
    return false;
  }
  // NumPy warns of a conversion's overflow only after it has written.
  if (!view) return from == dtype && set_item_by_numpy(self, key, assigned);
  if (const Array* source = value.device_array) {
    const bool may_be_a_swap =
        PyLong_CheckExact(key.ptr()) && view->layout.rank() > 0 && overlaps(array, *source);
    if (may_be_a_swap || source->layout.rank() > view->layout.rank()) return false;
  }
  const Value target{.kind = Value::Kind::Array, .object = nb::borrow(self), .device_array = &*view};
  return apply_into(copying(from, dtype), {&value, 1}, target).is_valid();
}

/// The element of a real array of rank 0, as Python's number.
nb::object element_of(nb::handle self) {
  const Array& array = array_of(self);
  const DType dtype = array.layout.dtype;
  if (array.layout.rank() != 0 || abi::is_complex(dtype)) return {};
  std::int64_t bytes = 0;
  copy_to(array, {.data = reinterpret_cast<std::byte*>(&bytes), .layout = {dtype}});
  return to_number(abi::Scalar::load(&bytes, dtype), true);
}

void define_conversion(nb::class_<Array>& type, const char* name, PyObject* (*convert)(PyObject*)) {
  define_unary(type, name, [convert](nb::handle self) {
    const nb::object element = element_of(self);
    return element.is_valid() ? checked(convert(element.ptr())) : element;
  });
}

nb::object mean(const Value& source, nb::handle axis, bool keeps_axes) {
  static const KnownTypes& add = KnownTypes::of("add");
  if (source.type.dtype != DType::Float32 && source.type.dtype != DType::Float64) return {};
  const nb::object total = add.reduce(source, axis, nb::none(), keeps_axes);
  if (!total.is_valid()) return {};
  const nb::int_ count(source.device_array->layout.size() / array_of(total).layout.size());
  return total / count;
}

/// Takes an axis, by position or by name, and `keepdims`.
template <typename Reduce>
void define_reduction(nb::class_<Array>& type, const char* name, Reduce reduce) {
  const auto quick = [reduce](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
    nb::handle axis = args.size() == 1 ? args[0] : nb::none();
    bool keeps_axes = false;
    for (const auto& [keyword, value] : kwargs) {
      if (args.empty() && PyUnicode_CompareWithASCIIString(keyword.ptr(), "axis") == 0) {
        axis = value;
      } else if (PyBool_Check(value.ptr()) &&
                 PyUnicode_CompareWithASCIIString(keyword.ptr(), "keepdims") == 0) {
        keeps_axes = value.ptr() == Py_True;
      } else {
        return nb::object();
      }
    }
    return reduce(classify_operand(nb::borrow(self)), axis, keeps_axes);
  };
  type.def(
      name,
      [name, quick](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
        nb::object result = args.size() <= 1 && is_usual(self) ? quick(self, args, kwargs) : nb::object();
        return result.is_valid() ? result : general(name)(self, *args, **kwargs);
      },
      lasting(fmt::format("As `numpy.ndarray.{}`.", name)).data());
}

}  // namespace

void define_methods(nb::class_<Array>& type) {
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [operation, ufunc] : Names{{"add", "add"},
                                              {"sub", "subtract"},
                                              {"mul", "multiply"},
                                              {"truediv", "divide"},
                                              {"floordiv", "floor_divide"},
                                              {"mod", "remainder"},
                                              {"and", "bitwise_and"},
                                              {"or", "bitwise_or"},
                                              {"xor", "bitwise_xor"},
                                              {"lshift", "left_shift"},
                                              {"rshift", "right_shift"}})
    define_operator(type, operation, ufunc);
  for (const auto& [operation, ufunc] : Names{{"eq", "equal"},
                                              {"ne", "not_equal"},
                                              {"lt", "less"},
                                              {"le", "less_equal"},
                                              {"gt", "greater"},
                                              {"ge", "greater_equal"}})
    define_comparison(type, operation, ufunc);
  for (const auto& [operation, ufunc] :
       Names{{"neg", "negative"}, {"pos", "positive"}, {"abs", "absolute"}, {"invert", "invert"}}) {
    define_unary(type, special("", operation), [known = &KnownTypes::of(ufunc)](nb::handle self) {
      return known->apply(std::array{classify_operand(nb::borrow(self))});
    });
  }
  for (const auto& [name, ufunc] : Names{{"sum", "add"},
                                         {"prod", "multiply"},
                                         {"min", "minimum"},
                                         {"max", "maximum"},
                                         {"any", "logical_or"},
                                         {"all", "logical_and"}}) {
    define_reduction(type, name,
                     [known = &KnownTypes::of(ufunc)](const Value& source, nb::handle axis, bool keeps_axes) {
                       return known->reduce(source, axis, nb::none(), keeps_axes);
                     });
  }
  define_reduction(type, "mean", mean);
  define_binary(type, "__pow__", power);
  define_binary(type, "__matmul__", matrix_product);
  define_binary(type, "__getitem__", get_item);
  type.def(
      "__setitem__",
      [](nb::handle self, nb::handle key, nb::handle value) {
        if (!is_usual(self) || !set_item(self, key, value)) general("__setitem__")(self, key, value);
      },
      nb::arg().none(), nb::arg().none());
  define_conversion(type, "__float__", PyNumber_Float);
  define_conversion(type, "__int__", PyNumber_Long);
  define_conversion(type, "__bool__",
                    [](PyObject* number) { return PyBool_FromLong(PyObject_IsTrue(number)); });
}

}  // namespace pyker::python
