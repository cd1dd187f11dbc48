#include "abi/manifest_words.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>

namespace pyker::abi::manifest_words {
namespace {

// The parts of a double that is a NaN.
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kExponentBits = std::uint64_t{0x7FF} << 52;
constexpr std::uint64_t kQuietBit = std::uint64_t{1} << 51;
constexpr std::uint64_t kPayloadBits = 2 * kQuietBit - 1;

template <typename T, typename... Base>
std::optional<T> parse_all(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_nan(std::string_view text) {
  const std::uint64_t sign = text.starts_with('-') ? kSignBit : 0;
  if (sign != 0) text.remove_prefix(1);
  std::optional<std::uint64_t> payload;
  if (text == "nan") payload = kQuietBit;
  if (constexpr std::string_view kOpening = "nan(0x"; text.starts_with(kOpening) && text.ends_with(')')) {
    payload = parse_all<std::uint64_t>(text.substr(kOpening.size(), text.size() - kOpening.size() - 1), 16);
  }
  if (!payload || *payload == 0 || *payload > kPayloadBits) return std::nullopt;
  return std::bit_cast<double>(sign | kExponentBits | *payload);
}

}  // namespace

std::string constant_text(const Scalar& constant) {
  if (constant.type() == DType::UInt64)
    return std::to_string(static_cast<std::uint64_t>(constant.as_integer()));
  if (!is_float(constant.type())) return std::to_string(constant.as_integer());
  const double value = constant.as_real();
  if (!std::isnan(value)) return fmt::format("{}", value);
  const std::uint64_t payload = std::bit_cast<std::uint64_t>(value) & kPayloadBits;
  return std::string(std::signbit(value) ? "-nan" : "nan") +
         (payload == kQuietBit ? "" : fmt::format("(0x{:x})", payload));
}

std::optional<Scalar> parse_constant(std::string_view text, DType type) {
  if (is_complex(type)) return std::nullopt;
  if (is_float(type)) {
    const auto value = text.find("nan") != std::string_view::npos ? parse_nan(text) : parse_all<double>(text);
    return value ? std::optional(Scalar::real(*value, type)) : std::nullopt;
  }
  if (type == DType::UInt64) {
    const auto value = parse_all<std::uint64_t>(text);
    return value ? std::optional(Scalar::integer(static_cast<std::int64_t>(*value), type)) : std::nullopt;
  }
  const auto value = parse_all<std::int64_t>(text);
  if (!value || Scalar::integer(*value, type).as_integer() != *value) return std::nullopt;
  return Scalar::integer(*value, type);
}

}  // namespace pyker::abi::manifest_words
