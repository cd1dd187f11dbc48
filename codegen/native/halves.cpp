#include "codegen/native/halves.h"

#include <cmath>

namespace pyker::codegen::native {
namespace {

using abi::DType;

constexpr int kExtraDigits = 13;  // Those that a float32 has beyond a float16's.
constexpr double kBiasRatio = 0x1p112;
constexpr std::int64_t kSign = 0x8000;
constexpr std::int64_t kInfinity = 0x7c00;
constexpr std::int64_t kSingleInfinity = 0x7f80'0000;

}  // namespace

Value round_to_half(Instructions& code, const Value& number) {
  const ir::Type type = number.type;
  const bool is_double = type.element == DType::Float64;
  const Value size = code.intrinsic("fabs", {number});
  const Value bits = code.convert("bitcast", size, is_double ? DType::UInt64 : DType::UInt32);
  const Value exponent =
      code.binary("and", bits, whole(is_double ? 0x7ffLL << 52 : kSingleInfinity, bits.type));
  const Value power =
      code.intrinsic("maxnum", {code.convert("bitcast", exponent, type.element), real(0x1p-14, type)});
  // Beside this, the digits that a float16 lacks are rounded away.
  const Value shifter = code.binary("fmul", power, real(is_double ? 0x1p42 : 0x1p13, type));
  const Value rounded = code.binary("fsub", code.binary("fadd", size, shifter), shifter);
  const Value overflows = code.compare("fcmp oge", size, real(65520, type));
  const Value result =
      code.intrinsic("copysign", {code.select(overflows, real(INFINITY, type), rounded), number});
  return is_double ? code.convert("fptrunc", result, DType::Float32) : result;
}

Value half_from_bits(Instructions& code, const Value& bits) {
  const Value word = code.convert("zext", bits, DType::UInt32);
  const auto with = [&](std::string_view opcode, const Value& left, std::int64_t right) {
    return code.binary(opcode, left, whole(right, word.type));
  };
  const Value size = with("and", word, kSign - 1);
  const Value moved = with("shl", size, kExtraDigits);
  const Value unbiased = code.convert("bitcast", moved, DType::Float32);
  const Value finite = code.binary("fmul", unbiased, real(kBiasRatio, unbiased.type));
  const Value magnitude =
      code.select(code.compare("icmp uge", size, whole(kInfinity, word.type)),
                  with("or", moved, kSingleInfinity), code.convert("bitcast", finite, DType::UInt32));
  return code.convert("bitcast", code.binary("or", magnitude, with("shl", with("and", word, kSign), 16)),
                      DType::Float32);
}

Value bits_of_half(Instructions& code, const Value& number) {
  const Value rounded = round_to_half(code, number);
  const Value word = code.convert("bitcast", rounded, DType::UInt32);
  const auto with = [&](std::string_view opcode, const Value& left, std::int64_t right) {
    return code.binary(opcode, left, whole(right, word.type));
  };
  // Infinity and NaN keep an exponent of all ones, and a NaN that arithmetic has met has its top digit set.
  const Value unbiased = code.binary("fmul", rounded, real(1 / kBiasRatio, rounded.type));
  const Value size =
      with("and", with("lshr", code.convert("bitcast", unbiased, DType::UInt32), kExtraDigits), kSign - 1);
  return code.convert("trunc", code.binary("or", size, with("and", with("lshr", word, 16), kSign)),
                      DType::UInt16);
}

}  // namespace pyker::codegen::native
