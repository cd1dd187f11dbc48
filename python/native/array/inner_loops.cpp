// Finds NumPy's compiled loops for the array core's interpreter.
#include <algorithm>
#include <unordered_map>

#include "array/interpreter.h"
#include "python/native/array/array.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;

array::InnerLoop search(std::string_view function, std::span<const DType> inputs, int result, DType output) {
  const nb::object found =
      nb::getattr(nb::module_::import_("numpy"), to_str(function.substr(function.find('.') + 1)), nb::none());
  if (!nb::isinstance(found, nb::module_::import_("numpy").attr("ufunc"))) return {};
  const auto& ufunc = *reinterpret_cast<PyUFuncObject*>(found.ptr());
  if (ufunc.nin != std::ssize(inputs) || ufunc.nargs > 4) return {};
  for (int row = 0; row < ufunc.ntypes; ++row) {
    const std::span<const char> types(ufunc.types + std::ptrdiff_t{row} * ufunc.nargs, ufunc.nargs);
    if (std::ranges::equal(types.first(ufunc.nin), inputs, {}, {}, type_number_of) &&
        types[ufunc.nin + std::max(result, 0)] == type_number_of(output))
      return {ufunc.functions[row], ufunc.data != nullptr ? ufunc.data[row] : nullptr, ufunc.nout};
  }
  return {};
}

array::InnerLoop find_inner_loop(std::string_view function, std::span<const DType> inputs, int result,
                                 DType output) {
  // A function's name lasts for ever, so its address will do.
  static auto& known = *new std::unordered_map<const char*, std::vector<std::pair<int, array::InnerLoop>>>;
  int key = (result + 1) << 4 | static_cast<int>(output);
  for (const DType type : inputs) key = key << 4 | static_cast<int>(type);
  for (const auto& [types, loop] : known[function.data()]) {
    if (types == key) return loop;
  }
  const array::InnerLoop loop = search(function, inputs, result, output);
  return known[function.data()].emplace_back(key, loop).second;
}

}  // namespace

void install_inner_loops() { array::find_inner_loop = find_inner_loop; }

}  // namespace pyker::python
