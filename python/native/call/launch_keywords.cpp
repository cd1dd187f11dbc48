#include "python/native/call/launch_keywords.h"

#include <fmt/core.h>

#include "runtime/errors.h"

namespace pyker::python {
namespace {

std::int64_t read_integer(nb::handle item, nb::handle whole, std::size_t which, std::string_view kernel) {
  const nb::object integer = PyBool_Check(item.ptr()) ? nb::object() : nb::steal(PyNumber_Index(item.ptr()));
  if (!integer.is_valid()) {
    PyErr_Clear();
    throw runtime::WrongType(fmt::format("{}(): {} must be an integer or a tuple of integers, not {:.200}{}",
                                         kernel, kSizeNames[which], to_string(nb::repr(whole)),
                                         PyFloat_Check(item.ptr()) ? " (divide with //)" : ""));
  }
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow != 0) {
    throw std::invalid_argument(
        fmt::format("{}(): {} must be between 0 and 2**48", kernel, kSizeNames[which]));
  }
  return value;
}

}  // namespace

void LaunchKeywords::take(nb::handle name, nb::handle value, std::string_view kernel) {
  const auto is = [&](const char* text) { return PyUnicode_CompareWithASCIIString(name.ptr(), text) == 0; };
  nb::handle* slot = is("device") ? &device : nullptr;
  for (std::size_t which = 0; slot == nullptr && which < sizes.size(); ++which) {
    if (is(kSizeNames[which])) slot = &sizes[which];
  }
  if (slot == nullptr) {
    throw runtime::WrongType(
        fmt::format("{}() got an unexpected keyword argument '{}'", kernel, to_string(name)));
  }
  if (!value.is_none()) *slot = value;
}

runtime::Extents& extents_numbered(runtime::WorkSizes& sizes, std::size_t which) {
  return which == 0 ? sizes.global : which == 1 ? sizes.local : sizes.offset;
}

runtime::Extents read_extents(nb::handle value, std::size_t which, std::string_view kernel) {
  if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr())) {
    return {1, {read_integer(value, value, which, kernel)}};
  }
  const nb::tuple items(value);
  if (items.empty() || items.size() > abi::kMaxLaunchRank) {
    throw std::invalid_argument(
        fmt::format("{}(): {} must have 1 to 3 dimensions, not {}", kernel, kSizeNames[which], items.size()));
  }
  runtime::Extents extents;
  for (const nb::handle item : items)
    extents.values[extents.rank++] = read_integer(item, value, which, kernel);
  return extents;
}

nb::object to_python(const runtime::Extents& extents) {
  if (!extents.given()) return nb::none();
  nb::list values;
  for (int axis = 0; axis < extents.rank; ++axis) values.append(extents.values[axis]);
  return nb::tuple(values);
}

}  // namespace pyker::python
