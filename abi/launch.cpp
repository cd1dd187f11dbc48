#include "abi/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace pyker::abi {

namespace {

/// `type` and `format` are as in a marker. A float comes as the bits of a double.
std::string formatted(std::int64_t word, std::string_view type, std::string_view format) {
  const DType dtype = dtype_named(type).value_or(DType::Int64);
  const double real = std::bit_cast<double>(word);
  // A long format could ask for any amount of padding.
  constexpr std::size_t kLongestFormat = 6;
  if (!format.empty() && format.size() <= kLongestFormat) {
    try {
      const std::string field = fmt::format("{{:{}}}", format);
      const bool as_real =
          is_float(dtype) || std::string_view("efg").find(format.back()) != std::string_view::npos;
      if (!as_real) return fmt::format(fmt::runtime(field), word);
      return fmt::format(fmt::runtime(field), is_float(dtype) ? real : static_cast<double>(word));
    } catch (const std::runtime_error&) {
      return formatted(word, type, "");
    }
  }
  if (dtype == DType::Bool) return word != 0 ? "True" : "False";
  if (dtype == DType::UInt64) return std::to_string(static_cast<std::uint64_t>(word));
  if (!is_float(dtype)) return std::to_string(word);
  if (std::isnan(real)) return "nan";
  const std::string text =
      dtype == DType::Float64 ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

/// The length of the marker that `text` starts with, or 0.
std::size_t marker_length(std::string_view text) {
  const std::string_view start = text.substr(0, 3);
  if (start != "{0}" && start != "{1}" && start != "{0:" && start != "{1:") return 0;
  const std::size_t end = text.find('}');
  return end == std::string_view::npos ? 0 : end + 1;
}

}  // namespace

std::string to_string(const ArgumentType& type) {
  if (type.weak && is_complex(type.dtype)) return "complex";
  if (type.weak) return type.dtype == DType::Bool ? "bool" : is_float(type.dtype) ? "float" : "int";
  // Plain "bool" is Python's, so NumPy's goes by its other name.
  std::string text(type.dtype == DType::Bool ? "bool_" : name_of(type.dtype));
  if (!type.is_array()) return text;
  text += type.rank == 0 ? "[()" : "[:";
  for (int axis = 1; axis < type.rank; ++axis) text += ", :";
  return text + "]";
}

std::string describe(const ErrorSite& site, const ErrorRecord& record) {
  // Not a format string: a manifest is input, and may hold stray braces.
  std::string text;
  for (std::string_view rest = site.message; !rest.empty();) {
    const std::size_t length = marker_length(rest);
    if (length == 0) {
      text += rest.front();
      rest.remove_prefix(rest.starts_with("{{") ? 2 : 1);
      continue;
    }
    const std::string_view details = length > 3 ? rest.substr(3, length - 4) : "";
    const std::size_t colon = std::min(details.find(':'), details.size());
    text += formatted(record.values[rest[1] - '0'], details.substr(0, colon),
                      details.substr(std::min(colon + 1, details.size())));
    rest.remove_prefix(length);
  }
  // An exception's text ends at a NUL, which would lose the rest and the place.
  for (std::size_t at = text.find('\0'); at != std::string::npos; at = text.find('\0', at))
    text.replace(at, 1, "\\x00");
  if (site.file.empty()) return text;
  return fmt::format("{}\n  at {}:{}: {}", text, site.file, site.line, site.code);
}

}  // namespace pyker::abi
