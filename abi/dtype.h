// The element types that the compiler and the runtime share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pyker::abi {

enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  Float32,
  Float64,
  // These two are only stored. What is computed with is their parts.
  Complex64,
  Complex128,
};

/// NumPy's name for the type: "bool", "int8", "float32".
std::string_view name_of(DType type);
std::optional<DType> dtype_named(std::string_view name);

/// The OpenCL C type that holds it in a buffer or a kernel argument. A bool is stored as `uchar`.
std::string_view storage_name_of(DType type);

/// Bytes in one element.
constexpr int size_of(DType type) {
  constexpr std::array<std::uint8_t, 14> kSizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16};
  return kSizes[static_cast<std::size_t>(type)];
}

constexpr bool is_signed(DType type) { return type >= DType::Int8 && type <= DType::Int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::UInt8 && type <= DType::UInt64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_float(DType type) { return type >= DType::Float16 && type <= DType::Float64; }
constexpr bool is_complex(DType type) { return type >= DType::Complex64; }

/// The type of a complex number's two parts; any other type itself.
constexpr DType part_of(DType type) {
  return type == DType::Complex64 ? DType::Float32 : type == DType::Complex128 ? DType::Float64 : type;
}

DType integer_type(int bytes, bool has_sign);

}  // namespace pyker::abi
