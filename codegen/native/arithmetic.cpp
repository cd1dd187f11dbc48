#include "codegen/native/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "codegen/native/halves.h"
#include "ir/internal_error.h"

namespace pyker::codegen::native {
namespace {

using abi::DType;
using abi::Op;
using Values = std::vector<Value>;

struct Opcodes {
  Op op;
  std::string_view for_signed;
  std::string_view for_unsigned;
  std::string_view for_float;
};

constexpr Opcodes kOpcodes[] = {
    {Op::Add, "add", "add", "fadd"},
    {Op::Subtract, "sub", "sub", "fsub"},
    {Op::Multiply, "mul", "mul", "fmul"},
    {Op::Divide, "", "", "fdiv"},
    {Op::FloorDivide, "sdiv", "udiv"},
    {Op::Modulo, "srem", "urem"},
    {Op::ShiftLeft, "shl", "shl"},
    {Op::ShiftRight, "ashr", "lshr"},
    {Op::BitAnd, "and", "and"},
    {Op::BitOr, "or", "or"},
    {Op::BitXor, "xor", "xor"},
    {Op::Min, "smin", "umin"},
    {Op::Max, "smax", "umax"},
    {Op::Equal, "icmp eq", "icmp eq", "fcmp oeq"},
    {Op::NotEqual, "icmp ne", "icmp ne", "fcmp une"},
    {Op::Less, "icmp slt", "icmp ult", "fcmp olt"},
    {Op::LessEqual, "icmp sle", "icmp ule", "fcmp ole"},
    {Op::Greater, "icmp sgt", "icmp ugt", "fcmp ogt"},
    {Op::GreaterEqual, "icmp sge", "icmp uge", "fcmp oge"},
};

std::string opcode_for(Op op, DType type) {
  const auto* row = std::ranges::find(kOpcodes, op, &Opcodes::op);
  if (row == std::end(kOpcodes)) throw ir::InternalError("an operation was not lowered before printing");
  return std::string(abi::is_float(type)    ? row->for_float
                     : abi::is_signed(type) ? row->for_signed
                                            : row->for_unsigned);
}

Value high_product(Instructions& code, const Values& x) {
  const ir::Type type = x[0].type;
  const int bits = 8 * abi::size_of(type.element);
  const std::string lane = fmt::format("i{}", 2 * bits);
  const std::string wide = type.lanes > 1 ? fmt::format("<{} x {}>", type.lanes, lane) : lane;
  const auto widened = [&](const Value& value) {
    return code.let("{} {} to {}", abi::is_signed(type.element) ? "sext" : "zext", value.typed(), wide);
  };
  const std::string left = widened(x[0]);
  const std::string product = code.let("mul {} {}, {}", wide, left, widened(x[1]));
  const std::string high = code.let("lshr {} {}, {}", wide, product, widened(whole(bits, type)));
  return {code.let("trunc {} {} to {}", wide, high, type_name(type)), type};
}

Value from_library(Instructions& code, std::string_view name, ir::Type result, const Values& arguments) {
  const ir::Type type = arguments[0].type;
  return code.call_pure(result,
                        type.lanes > 1 ? fmt::format("pyker.{}.{}", name, type_suffix(type))
                                       : fmt::format("{}{}", name, type.element == DType::Float32 ? "f" : ""),
                        arguments);
}

Value compare_size(Instructions& code, std::string_view opcode, const Value& x) {
  return code.compare(opcode, code.intrinsic("fabs", {x}), real(INFINITY, x.type));
}

using Definition = Value (*)(Instructions&, const Values&);

template <DType result>
Value reinterpreted(Instructions& code, const Values& x) {
  return code.convert("bitcast", x[0], result);
}

const std::map<std::string_view, Definition>& definitions() {
  static const auto& table = *new std::map<std::string_view, Definition>{
      {"as_double", reinterpreted<DType::Float64>},
      {"as_float", reinterpreted<DType::Float32>},
      {"as_int", reinterpreted<DType::Int32>},
      {"as_long", reinterpreted<DType::Int64>},
      {"clz",
       [](Instructions& code, const Values& x) {
         return code.intrinsic("ctlz", {x[0], whole(0, DType::Bool)});
       }},
      {"exp10",
       [](Instructions& code, const Values& x) {
         return from_library(code, "pow", x[0].type, {real(10, x[0].type), x[0]});
       }},
      {"isfinite", [](Instructions& code, const Values& x) { return compare_size(code, "fcmp olt", x[0]); }},
      {"isinf", [](Instructions& code, const Values& x) { return compare_size(code, "fcmp oeq", x[0]); }},
      {"isnan", [](Instructions& code, const Values& x) { return code.compare("fcmp uno", x[0], x[0]); }},
      {"mul_hi", high_product},
      {"native_divide", [](Instructions& code, const Values& x) { return code.binary("fdiv", x[0], x[1]); }},
      {"round_to_half", [](Instructions& code, const Values& x) { return round_to_half(code, x[0]); }},
      {"rsqrt",
       [](Instructions& code, const Values& x) {
         return code.binary("fdiv", real(1, x[0].type), code.intrinsic("sqrt", x));
       }},
      {"times_power_of_two",
       [](Instructions& code, const Values& x) {
         return from_library(code, "ldexp", x[0].type, {x[0], cast(code, x[1], DType::Int32)});
       }},
  };
  return table;
}

constexpr std::pair<std::string_view, std::string_view> kIntrinsics[] = {
    {"ceil", "ceil"},   {"copysign", "copysign"}, {"fabs", "fabs"},   {"floor", "floor"},    {"fma", "fma"},
    {"fmax", "maxnum"}, {"fmin", "minnum"},       {"mad", "fmuladd"}, {"popcount", "ctpop"}, {"rint", "rint"},
    {"round", "round"}, {"sqrt", "sqrt"},         {"trunc", "trunc"}};

}  // namespace

Value operate(Instructions& code, Op op, const Values& operands, FloatRules rules) {
  const Value& left = operands[0];
  const ir::Type type = left.type;
  switch (op) {
    case Op::Not: return code.binary("xor", left, whole(1, type));
    case Op::Invert: return code.binary("xor", left, whole(-1, type));
    case Op::Negate:
      if (abi::is_float(type.element)) return {code.let("fneg {}", left.typed()), type};
      return operate(code, Op::Subtract, {whole(0, type), left}, rules);
    case Op::And: return code.select(left, operands[1], whole(0, type));
    case Op::Or: return code.select(left, whole(1, type), operands[1]);
    default: break;
  }
  std::string opcode = opcode_for(op, type.element);
  Value right = operands[1];
  if (abi::is_comparison(op)) return code.compare(opcode, left, right);
  if (op == Op::Min || op == Op::Max) return code.intrinsic(opcode, operands);
  if (abi::is_float(type.element)) {
    opcode += fmt::format("{}{}", rules.contract ? " contract" : "", rules.reassociate ? " reassoc nsz" : "");
  } else if (op == Op::ShiftLeft || op == Op::ShiftRight) {
    right = code.binary("and", right, whole(8 * abi::size_of(type.element) - 1, type));
  } else if (op == Op::Add || op == Op::Subtract || op == Op::Multiply) {
    // Not for vectors, whose inactive lanes may overflow.
    if (abi::is_signed(type.element) && type.lanes == 1) opcode += " nsw";
  }
  return code.binary(opcode, left, right);
}

Value accumulate(Instructions& code, ir::AtomicOp op, const Value& total, const Value& term) {
  using ir::AtomicOp;
  const bool lowers = op == AtomicOp::Min || op == AtomicOp::Minimum;
  if (op == AtomicOp::Xor) return code.binary("xor", total, term);
  if (total.type.element == DType::Bool || op == AtomicOp::And || op == AtomicOp::Or)
    return code.binary(lowers || op == AtomicOp::And ? "and" : "or", total, term);
  const bool is_float = abi::is_float(total.type.element);
  if (op == AtomicOp::Add) return code.binary(is_float ? "fadd reassoc" : "add", total, term);
  if (!is_float) return operate(code, lowers ? Op::Min : Op::Max, {total, term}, {});
  if (op == AtomicOp::Minimum || op == AtomicOp::Maximum)
    return code.intrinsic(lowers ? "minimum" : "maximum", {total, term});
  return code.select(operate(code, lowers ? Op::Less : Op::Greater, {term, total}, {}), term, total);
}

Value cast(Instructions& code, const Value& value, DType element, bool in_range) {
  const DType from = value.type.element;
  const ir::Type type(element, value.type.lanes);
  if (type_name(type) == type_name(value.type)) return {value.name, type};
  if (element == DType::Bool)
    return code.compare(opcode_for(Op::NotEqual, from), value, whole(0, value.type));
  const bool widens = from == DType::Bool || abi::size_of(element) > abi::size_of(from);
  if (!abi::is_float(from)) {
    if (abi::is_float(element))
      return code.convert(abi::is_signed(from) ? "sitofp" : "uitofp", value, element);
    return code.convert(!widens ? "trunc" : abi::is_signed(from) ? "sext" : "zext", value, element);
  }
  if (abi::is_float(element)) return code.convert(widens ? "fpext" : "fptrunc", value, element);
  const char* opcode = abi::is_signed(element) ? "fptosi" : "fptoui";
  // An inactive lane may be out of range all the same.
  if (in_range) return {code.let("freeze {}", code.convert(opcode, value, element).typed()), type};
  return code.call_pure(
      type, fmt::format("llvm.{}.sat.{}.{}", opcode, type_suffix(type), type_suffix(value.type)), {value});
}

Value call_builtin(Instructions& code, const abi::Builtin& builtin, const Values& arguments) {
  const std::string_view name = builtin.approximates.empty() ? builtin.spelling : builtin.approximates;
  if (const auto found = definitions().find(name); found != definitions().end())
    return found->second(code, arguments);
  for (const auto& [spelling, intrinsic] : kIntrinsics) {
    if (spelling == name) return code.intrinsic(intrinsic, arguments);
  }
  const ir::Type type = arguments[0].type;
  return from_library(code, name, {builtin.result.value_or(type.element), type.lanes}, arguments);
}

}  // namespace pyker::codegen::native
