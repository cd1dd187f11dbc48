#include "capi/logged_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "capi/handles.h"

namespace pyker::capi {
namespace {

using abi::DType;
using Kind = abi::LogValue::Kind;

/// The fewest digits that name `value`. From `limit` on, they have an exponent.
template <typename Real>
std::string shortest_text(Real value, double limit) {
  if (std::isnan(value)) return "nan";
  char buffer[32];
  const double size = std::fabs(value);
  const bool has_exponent = size != 0 && (size < 1e-4 || size >= limit);
  const auto format = has_exponent ? std::chars_format::scientific : std::chars_format::fixed;
  const std::string text(buffer, std::to_chars(std::begin(buffer), std::end(buffer), value, format).ptr);
  return has_exponent || text.find('.') != std::string::npos ? text : text + ".0";
}

std::string integer_text(abi::Scalar number) {
  return number.type() == DType::UInt64 ? std::to_string(static_cast<std::uint64_t>(number.as_integer()))
                                        : std::to_string(number.as_integer());
}

/// `str(number)`, for any dtype but float16.
std::string number_text(abi::Scalar number) {
  switch (number.type()) {
    case DType::Bool: return number.is_true() ? "True" : "False";
    case DType::Float32: return shortest_text(static_cast<float>(number.as_real()), 1e6);
    case DType::Float64: return shortest_text(number.as_real(), 1e16);
    default: return integer_text(number);
  }
}

std::string format_number(abi::Scalar number, const std::string& specification) {
  // NumPy formats a float32 as the Python float that it equals.
  if (specification.empty())
    return number_text(abi::is_float(number.type()) ? number.cast(DType::Float64) : number);
  std::string text;
  if (specification.back() == 'd') {
    text = integer_text(number);
  } else if (const double real = number.as_real(); std::isnan(real)) {
    text = "nan";
  } else {
    const std::size_t after_width = specification.find_first_not_of("0123456789");
    text = fmt::format(fmt::runtime("{:" + specification.substr(after_width) + "}"), real);
  }
  const std::size_t width = std::strtoul(specification.c_str(), nullptr, 10);
  if (text.size() >= width) return text;
  const bool has_zeros = specification.front() == '0';
  return text.insert(has_zeros && text.front() == '-' ? 1 : 0, width - text.size(), has_zeros ? '0' : ' ');
}

}  // namespace

std::string text_of(const runtime::LoggedValue& value) {
  switch (value.description->kind) {
    case Kind::None: return "None";
    case Kind::Text: return value.description->text;
    case Kind::Number: return number_text(value.numbers[0]);
    case Kind::Format: {
      const runtime::LoggedValue& field = value.parts[0];
      return field.numbers.empty() ? text_of(field)
                                   : format_number(field.numbers[0], text_of(value.parts[1]));
    }
    default: break;
  }
  std::string joined;
  for (const runtime::LoggedValue& part : value.parts) joined += text_of(part);
  return joined;
}

std::vector<pyker_value> numbers_in(const runtime::LoggedValue& value) {
  std::vector<pyker_value> numbers;
  const pyker_value_kind kind = value.description->type.weak ? PYKER_VALUE_PYTHON : PYKER_VALUE_NUMPY;
  for (const abi::Scalar number : value.numbers) {
    const pyker_dtype dtype = constant_for(number.type());
    numbers.push_back(abi::is_float(number.type()) ? pyker_real_value(kind, dtype, number.as_real())
                                                   : pyker_integer_value(kind, dtype, number.as_integer()));
  }
  for (const runtime::LoggedValue& part : value.parts)
    std::ranges::copy(numbers_in(part), std::back_inserter(numbers));
  return numbers;
}

}  // namespace pyker::capi
