#include "abi/dtype.h"

#include <array>

namespace pyker::abi {
namespace {

struct Row {
  std::string_view name;
  std::string_view storage_name;
  int size;
};

// In the order of DType.
constexpr std::array<Row, 14> kRows{{
    {"bool", "uchar", 1},
    {"int8", "char", 1},
    {"int16", "short", 2},
    {"int32", "int", 4},
    {"int64", "long", 8},
    {"uint8", "uchar", 1},
    {"uint16", "ushort", 2},
    {"uint32", "uint", 4},
    {"uint64", "ulong", 8},
    {"float16", "half", 2},
    {"float32", "float", 4},
    {"float64", "double", 8},
    {"complex64", "float2", 8},
    {"complex128", "double2", 16},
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

int size_of(DType type) { return row_of(type).size; }

DType integer_type(int bytes, bool has_sign) {
  switch (bytes) {
    case 1: return has_sign ? DType::Int8 : DType::UInt8;
    case 2: return has_sign ? DType::Int16 : DType::UInt16;
    case 4: return has_sign ? DType::Int32 : DType::UInt32;
    default: return has_sign ? DType::Int64 : DType::UInt64;
  }
}

}  // namespace pyker::abi
