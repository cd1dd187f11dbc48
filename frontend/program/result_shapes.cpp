#include "frontend/program/result_shapes.h"

#include <map>
#include <set>

#include "frontend/lower/builtins/names.h"

namespace pyker::frontend {
namespace {

std::vector<Extent> as_shape(Code& code, const std::vector<Value>& lengths) {
  std::vector<Extent> shape;
  for (const Value& length : lengths) {
    if (length.kind != Value::Kind::Number || ir::element_of(length.number.expr) != DType::Int64) return {};
    shape.push_back(extent_of(code.cheap(length.number.expr, "length")));
  }
  return shape;
}

std::vector<Extent> shape_of_draws(Code& code, std::string_view method, const Arguments& arguments,
                                   std::size_t first) {
  static const std::map<std::string_view, std::size_t> kPlacesOfSize{
      {"random", 0},  {"random_sample", 0}, {"standard_normal", 0}, {"exponential", 1},
      {"poisson", 1}, {"binomial", 2},      {"gamma", 2},           {"integers", 2},
      {"normal", 2},  {"lognormal", 2},     {"randint", 2},         {"uniform", 2}};
  const std::vector<Value>& values = arguments.values;
  if (method == "rand" || method == "randn")
    return as_shape(code, {values.begin() + static_cast<std::ptrdiff_t>(first), values.end()});
  const auto known = kPlacesOfSize.find(method);
  if (known == kPlacesOfSize.end()) return {};
  const std::size_t positional = values.size() - arguments.keywords.size();
  const std::size_t place =
      first + known->second < positional
          ? first + known->second
          : positional + (std::ranges::find(arguments.keywords, "size") - arguments.keywords.begin());
  if (place >= values.size()) return {};
  return as_shape(
      code, values[place].kind == Value::Kind::Tuple ? values[place].elements : std::vector{values[place]});
}

}  // namespace

std::vector<Extent> shape_of_result(Code& code, const std::string& name, const Arguments& arguments) {
  static const std::set<std::string_view> kKeepingShape{
      "numpy.fft.fft",      "numpy.fft.ifft",      "numpy.fft.fft2",   "numpy.fft.ifft2",
      "numpy.fft.fftn",     "numpy.fft.ifftn",     "numpy.sort",       "numpy.argsort",
      "numpy.fft.fftshift", "numpy.fft.ifftshift", "numpy.cumsum",     "numpy.cumprod",
      "ndarray.argsort",    "ndarray.cumsum",      "numpy.linalg.inv", "numpy.linalg.cholesky"};
  const auto [module, member] = split_module(name);
  if (module == "numpy.random" || module == "generator")
    return shape_of_draws(code, member, arguments, module == "generator" ? 1 : 0);
  const std::vector<Value>& values = arguments.values;
  if (name == "numpy.linalg.solve" && arguments.keywords.empty() && values.size() == 2 &&
      values[0].is_array() && values[0].array.rank() == 2 && values[1].is_array())
    return shape_of(values[1].array);
  const auto names_axes = [](const std::string& keyword) { return keyword == "axis" || keyword == "axes"; };
  const bool keeps_shape = kKeepingShape.contains(name) && values.size() == 1 + arguments.keywords.size() &&
                           std::ranges::all_of(arguments.keywords, names_axes) && values[0].is_array();
  return keeps_shape ? shape_of(values[0].array) : std::vector<Extent>();
}

}  // namespace pyker::frontend
