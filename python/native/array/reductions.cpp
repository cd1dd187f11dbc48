// The usual cases of the methods that reduce.
#include <fmt/core.h>

#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

nb::object mean(const Value& source, nb::handle axis, bool keeps_axes) {
  static const KnownTypes& add = KnownTypes::of("add");
  if (source.type.dtype != DType::Float32 && source.type.dtype != DType::Float64) return {};
  const nb::object total = add.reduce(source, axis, nb::none(), keeps_axes);
  if (!total.is_valid()) return {};
  const nb::int_ count(source.device_array->layout.size() / unresolved(total).layout.size());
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
    return reduce(classify_quickly(self), axis, keeps_axes);
  };
  type.def(
      name,
      [name, quick](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
        nb::object result = args.size() <= 1 && is_usual(self) ? quick(self, args, kwargs) : nb::object();
        return result.is_valid() ? result : general_method(name)(self, *args, **kwargs);
      },
      lasting(fmt::format("As `numpy.ndarray.{}`.", name)).data());
}

}  // namespace

void define_reductions(nb::class_<Array>& type) {
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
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
}

}  // namespace pyker::python
