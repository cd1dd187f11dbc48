// The usual cases of `sum` and the like, as methods and as functions.
#include <fmt/core.h>

#include <array>

#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

struct Reduction {
  const char* name;
  const KnownTypes* known;
  bool is_mean = false;

  /// Takes an axis, by position or by name, and `keepdims`; null for all else.
  nb::object operator()(nb::handle array, std::span<PyObject* const> args, const nb::dict& kwargs) const {
    if (args.size() > 1 || !is_usual(array)) return {};
    nb::handle axis = args.empty() ? Py_None : args[0];
    bool keeps_axes = false;
    for (const auto& [keyword, value] : kwargs) {
      if (args.empty() && PyUnicode_CompareWithASCIIString(keyword.ptr(), "axis") == 0) {
        axis = value;
      } else if (PyBool_Check(value.ptr()) &&
                 PyUnicode_CompareWithASCIIString(keyword.ptr(), "keepdims") == 0) {
        keeps_axes = value.ptr() == Py_True;
      } else {
        return {};
      }
    }
    const Value source = classify_quickly(array);
    if (is_mean && source.type.dtype != DType::Float32 && source.type.dtype != DType::Float64) return {};
    nb::object total = known->reduce(source, axis, nb::none(), keeps_axes);
    if (!is_mean || !total.is_valid()) return total;
    return total / nb::int_(source.device_array->layout.size() / unresolved(total).layout.size());
  }
};

std::span<PyObject* const> items_of(nb::handle tuple) {
  return {&PyTuple_GET_ITEM(tuple.ptr(), 0), static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

}  // namespace

void define_reductions(nb::class_<Array>& type, nb::module_& module) {
  const auto of = KnownTypes::of;
  static const std::array<Reduction, 7> kReductions{{{"sum", &of("add")},
                                                     {"prod", &of("multiply")},
                                                     {"min", &of("minimum")},
                                                     {"max", &of("maximum")},
                                                     {"any", &of("logical_or")},
                                                     {"all", &of("logical_and")},
                                                     {"mean", &of("add"), true}}};
  for (const Reduction& reduce : kReductions) {
    type.def(
        reduce.name,
        [&reduce](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
          nb::object result = reduce(self, items_of(args), kwargs);
          return result.is_valid() ? result : general_method(reduce.name)(self, *args, **kwargs);
        },
        lasting(fmt::format("As `numpy.ndarray.{}`.", reduce.name)).data());
  }
  module.def("reduce_quickly", [](const nb::str& name, const nb::tuple& args, const nb::dict& kwargs) {
    for (const Reduction& reduce : kReductions) {
      if (!args.empty() && PyUnicode_CompareWithASCIIString(name.ptr(), reduce.name) == 0)
        return or_none(reduce(args[0], items_of(args).subspan(1), kwargs));
    }
    return or_none({});
  });
}

}  // namespace pyker::python
