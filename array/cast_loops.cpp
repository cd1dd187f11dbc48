#include "array/cast_loops.h"

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

namespace pyker::array {
namespace {

using abi::DType;

/// NumPy takes any byte but zero for true.
struct Bool {
  std::uint8_t byte;
};

template <typename Number>
constexpr bool kIsComplex = std::is_class_v<Number> && !std::is_same_v<Number, Bool>;

template <typename Visit>
void with_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::Bool: return visit(Bool{});
    case DType::Int8: return visit(std::int8_t{});
    case DType::Int16: return visit(std::int16_t{});
    case DType::Int32: return visit(std::int32_t{});
    case DType::Int64: return visit(std::int64_t{});
    case DType::UInt8: return visit(std::uint8_t{});
    case DType::UInt16: return visit(std::uint16_t{});
    case DType::UInt32: return visit(std::uint32_t{});
    case DType::UInt64: return visit(std::uint64_t{});
    case DType::Float32: return visit(float{});
    case DType::Complex64: return visit(std::complex<float>{});
    case DType::Complex128: return visit(std::complex<double>{});
    default: return visit(double{});
  }
}

template <typename Integer>
Integer saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return std::isnan(value) ? 0 : static_cast<Integer>(value);
}

template <typename To, typename From>
To converted(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return converted<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (std::is_same_v<To, Bool>) {
    return {static_cast<std::uint8_t>(value != From{})};
  } else if constexpr (kIsComplex<To>) {
    using Part = typename To::value_type;
    if constexpr (kIsComplex<From>) {
      return {static_cast<Part>(value.real()), static_cast<Part>(value.imag())};
    } else {
      return static_cast<Part>(value);
    }
  } else if constexpr (kIsComplex<From>) {
    return converted<To>(value.real());
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (std::is_same_v<To, std::uint64_t> && value > 0) return saturated<To>(value);
    using Wide = std::conditional_t<(std::numeric_limits<To>::digits < 32), std::int32_t, std::int64_t>;
    return static_cast<To>(saturated<Wide>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

void cast_elements(DType from, const std::byte* source, std::intptr_t step, DType to, std::byte* target,
                   std::int64_t count) {
  with_type(from, [&]<typename From>(From /*sample*/) {
    with_type(to, [&]<typename To>(To /*sample*/) {
      for (std::int64_t index = 0; index < count; ++index)
        reinterpret_cast<To*>(target)[index] =
            converted<To>(*reinterpret_cast<const From*>(source + index * step));
    });
  });
}

}  // namespace pyker::array
