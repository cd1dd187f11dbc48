#include "abi/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace pyker::abi {

static_assert(std::endian::native == std::endian::little, "load and store copy the low bytes first");

namespace {

constexpr int kHalfFractionBits = 10;
constexpr int kHalfLowestExponent = -14;

double rounded_to_half(double value) {
  constexpr double kOverflows = 65520;
  if (!std::isfinite(value) || value == 0) return value;
  if (std::fabs(value) >= kOverflows) return std::copysign(std::numeric_limits<double>::infinity(), value);
  const int last_place = std::max(std::ilogb(value), kHalfLowestExponent) - kHalfFractionBits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

double half_from_bits(std::int64_t bits) {
  const int exponent = static_cast<int>(bits >> kHalfFractionBits & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double infinite =
      fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  const double size = exponent == 31
                          ? infinite
                          : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace

Scalar Scalar::converted(std::int64_t value, DType type) {
  if (type == DType::Float32) return real(static_cast<float>(value), type);
  if (is_float(type)) return real(static_cast<double>(value), type);
  Scalar result;
  result.type_ = type;
  const int spare_bits = 64 - 8 * size_of(type);
  const std::uint64_t high = static_cast<std::uint64_t>(value) << spare_bits;
  if (type == DType::Bool) {
    result.bits_ = value != 0 ? 1 : 0;
  } else if (is_signed(type)) {
    result.bits_ = static_cast<std::int64_t>(high) >> spare_bits;
  } else {
    result.bits_ = static_cast<std::int64_t>(high >> spare_bits);
  }
  return result;
}

Scalar Scalar::real(double value, DType type) {
  Scalar result;
  result.type_ = type;
  if (type == DType::Float16) value = rounded_to_half(value);
  result.bits_ =
      std::bit_cast<std::int64_t>(type == DType::Float32 ? double{static_cast<float>(value)} : value);
  return result;
}

Scalar Scalar::load(const void* bytes, DType type) {
  std::int64_t bits = 0;
  std::memcpy(&bits, bytes, size_of(type));
  if (type == DType::Float16) return real(half_from_bits(bits), type);
  if (type == DType::Float32) return real(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), type);
  if (type == DType::Float64) return real(std::bit_cast<double>(bits));
  return integer(bits, type);
}

double Scalar::as_real() const {
  if (is_float(type_)) return std::bit_cast<double>(bits_);
  if (type_ == DType::UInt64) return static_cast<double>(static_cast<std::uint64_t>(bits_));
  return static_cast<double>(bits_);
}

bool Scalar::is_true() const { return is_float(type_) ? as_real() != 0 : bits_ != 0; }

void Scalar::store(void* bytes) const {
  if (type_ == DType::Float32) {
    const auto value = static_cast<float>(as_real());
    std::memcpy(bytes, &value, sizeof value);
  } else {
    std::memcpy(bytes, &bits_, size_of(type_));
  }
}

Scalar Scalar::cast(DType type) const {
  if (type == DType::Bool) return boolean(is_true());
  if (type_ == DType::UInt64 && is_float(type)) {
    // Straight to float32: by way of a double it would round twice.
    return real(type == DType::Float32 ? static_cast<float>(static_cast<std::uint64_t>(bits_)) : as_real(),
                type);
  }
  if (!is_float(type_)) return integer(bits_, type);
  const double value = as_real();
  if (is_float(type)) return real(value, type);
  if (std::isnan(value)) return integer(0, type);
  const int value_bits = 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const auto largest =
      static_cast<std::int64_t>(std::numeric_limits<std::uint64_t>::max() >> (64 - value_bits));
  const double limit = std::ldexp(1.0, value_bits);
  if (value >= limit) return integer(largest, type);
  if (is_signed(type)) return integer(value <= -limit ? ~largest : static_cast<std::int64_t>(value), type);
  return integer(value <= 0 ? 0 : static_cast<std::int64_t>(static_cast<std::uint64_t>(value)), type);
}

}  // namespace pyker::abi
