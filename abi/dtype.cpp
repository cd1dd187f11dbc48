#include "abi/dtype.h"

#include <array>

namespace pyker::abi {
namespace {

struct Row {
  std::string_view name;
  std::string_view storage_name;
};

// In the order of DType.
constexpr std::array<Row, 14> kRows{{
    {"bool", "uchar"},
    {"int8", "char"},
    {"int16", "short"},
    {"int32", "int"},
    {"int64", "long"},
    {"uint8", "uchar"},
    {"uint16", "ushort"},
    {"uint32", "uint"},
    {"uint64", "ulong"},
    {"float16", "half"},
    {"float32", "float"},
    {"float64", "double"},
    {"complex64", "float2"},
    {"complex128", "double2"},
}};

const Row& row_of(DType type) { return kRows[static_cast<std::size_t>(type)]; }

}  // namespace

std::string_view name_of(DType type) { return row_of(type).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t index = 0; index < kRows.size(); ++index) {
    if (kRows[index].name == name) return static_cast<DType>(index);
  }
  return std::nullopt;
}

std::string_view storage_name_of(DType type) { return row_of(type).storage_name; }

DType integer_type(int bytes, bool has_sign) {
  switch (bytes) {
    case 1: return has_sign ? DType::Int8 : DType::UInt8;
    case 2: return has_sign ? DType::Int16 : DType::UInt16;
    case 4: return has_sign ? DType::Int32 : DType::UInt32;
    default: return has_sign ? DType::Int64 : DType::UInt64;
  }
}

}  // namespace pyker::abi
