// The usual cases of `T`, `reshape` and `copy`.
#include <algorithm>

#include "array/lazy_graph.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"

namespace pyker::python {
namespace {

using runtime::Array;

bool is_usual_array(nb::handle self) { return is_usual(self) && unresolved(self).layout.rank() > 0; }

nb::object transposed(nb::handle self) {
  if (!is_usual_array(self)) return general_method("T")(self);
  Array view = resolved(self);
  std::ranges::reverse(view.layout.shape);
  std::ranges::reverse(view.layout.strides);
  return to_python(std::move(view));
}

/// Null unless the lengths are Python's ints, at most one of which is -1, and a view has that shape.
nb::object reshaped(nb::handle self, nb::handle lengths) {
  if (!is_usual_array(self) || !PyTuple_CheckExact(lengths.ptr()) || nb::len(lengths) > runtime::kMaxRank)
    return {};
  const Array& array = resolved(self);
  runtime::Shape shape;
  std::int64_t rest = array.layout.size();
  for (const nb::handle item : nb::borrow<nb::tuple>(lengths)) {
    int overflow = 0;
    const std::int64_t length =
        PyLong_CheckExact(item.ptr()) ? PyLong_AsLongLongAndOverflow(item.ptr(), &overflow) : 0;
    if (overflow != 0 || length == 0 || length < -1 || rest % length != 0) return {};
    rest /= std::abs(shape.emplace_back(length));
  }
  const auto unknown = std::ranges::count(shape, -1);
  if (rest == 0 || unknown > 1 || (unknown == 0 && rest != 1)) return {};
  std::ranges::replace(shape, -1, rest);
  std::optional<abi::Layout> layout = runtime::reshape(array.layout, shape);
  return layout ? to_python({array.storage, std::move(*layout), array.is_read_only}) : nb::object();
}

nb::object reshape(nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
  const bool has_tuple = args.size() == 1 && PyTuple_CheckExact(args[0].ptr());
  nb::object view =
      args.empty() || !kwargs.empty() ? nb::object() : reshaped(self, has_tuple ? args[0] : nb::handle(args));
  return view.is_valid() ? view : general_method("reshape")(self, *args, **kwargs);
}

nb::object copy(nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
  if (!args.empty() || !kwargs.empty() || !is_usual_array(self) || is_trapping())
    return general_method("copy")(self, *args, **kwargs);
  const Array& array = resolved(self);
  array::Expression expression =
      array::Expression::copy_of(array, settings_for(std::array{classify_quickly(self)}));
  return to_python(array::defer(std::move(expression),
                                runtime::layout_for_new_array(array.storage->device(), array.layout.dtype,
                                                              array.layout.shape, runtime::Order::C)));
}

}  // namespace

void define_views(nb::class_<Array>& type, nb::module_& module) {
  type.def_prop_ro("T", transposed, "As `numpy.ndarray.T`.")
      .def("reshape", reshape, "As `numpy.ndarray.reshape`.")
      .def("copy", copy, "As `numpy.ndarray.copy`.");
  module.def(
      "reshape_quickly",
      [](nb::handle array, nb::handle lengths) { return or_none(reshaped(array, lengths)); },
      nb::arg().none(), nb::arg().none());
}

}  // namespace pyker::python
