#include "codegen/native/instructions.h"

#include <bit>
#include <utility>

namespace pyker::codegen::native {

using abi::DType;

std::string type_name(ir::Type type) {
  if (type.lanes > 1) return fmt::format("<{} x {}>", type.lanes, type_name(type.element));
  if (type.element == DType::Bool) return "i1";
  if (abi::is_float(type.element)) return type.element == DType::Float64 ? "double" : "float";
  return fmt::format("i{}", 8 * abi::size_of(type.element));
}

std::string type_suffix(ir::Type type) {
  const std::string element = abi::is_float(type.element) ? fmt::format("f{}", 8 * abi::size_of(type.element))
                                                          : type_name(type.element);
  return type.lanes > 1 ? fmt::format("v{}{}", type.lanes, element) : element;
}

Value constant(abi::Scalar number, int lanes) {
  const DType type = number.type();
  if (lanes > 1) return {fmt::format("splat ({})", constant(number).typed()), {type, lanes}};
  // A float of either size is written as the bits of a double.
  if (abi::is_float(type))
    return {fmt::format("0x{:016X}", std::bit_cast<std::uint64_t>(number.as_real())), type};
  if (type == DType::Bool) return {number.is_true() ? "true" : "false", type};
  return {std::to_string(number.cast(abi::integer_type(abi::size_of(type), true)).as_integer()), type};
}

Value whole(std::int64_t number, ir::Type type) {
  return constant(abi::Scalar::integer(number).cast(type.element), type.lanes);
}

Value real(double number, ir::Type type) {
  return constant(abi::Scalar::real(number, type.element), type.lanes);
}

Value Instructions::binary(std::string_view opcode, const Value& left, const Value& right) {
  return {let("{} {}, {}", opcode, left.typed(), right.name), left.type};
}

Value Instructions::compare(std::string_view opcode, const Value& left, const Value& right) {
  return {binary(opcode, left, right).name, {DType::Bool, left.type.lanes}};
}

Value Instructions::convert(std::string_view opcode, const Value& value, DType element) {
  const ir::Type type(element, value.type.lanes);
  return {let("{} {} to {}", opcode, value.typed(), type_name(type)), type};
}

Value Instructions::select(const Value& test, const Value& if_true, const Value& if_false) {
  return {let("select {}, {}, {}", test.typed(), if_true.typed(), if_false.typed()), if_true.type};
}

Value Instructions::splat(const Value& scalar, int lanes) {
  const ir::Type type(scalar.type.element, lanes);
  const std::string first = let("insertelement {} poison, {}, i32 0", type_name(type), scalar.typed());
  return {
      let("shufflevector {0} {1}, {0} poison, <{2} x i32> zeroinitializer", type_name(type), first, lanes),
      type};
}

Value Instructions::extract(const Value& vector, const Value& lane) {
  return {let("extractelement {}, {}", vector.typed(), lane.typed()), vector.type.element};
}

Value Instructions::pack(const std::vector<Value>& scalars) {
  Value vector{"poison", {scalars[0].type.element, static_cast<int>(scalars.size())}};
  for (std::size_t lane = 0; lane < scalars.size(); ++lane)
    vector.name = let("insertelement {}, {}, i32 {}", vector.typed(), scalars[lane].typed(), lane);
  return vector;
}

std::string Instructions::call(const std::string& result, const std::string& function,
                               const std::vector<std::pair<std::string, std::string>>& arguments,
                               std::string_view attributes) {
  std::string types;
  std::string values;
  for (const auto& [type, value] : arguments) {
    types += (types.empty() ? "" : ", ") + type;
    values += fmt::format("{}{} {}", values.empty() ? "" : ", ", type, value);
  }
  declarations_.insert(fmt::format("declare {} @{}({}){}\n", result, function, types, attributes));
  if (result != "void") return let("call {} @{}({})", result, function, values);
  add("call void @{}({})", function, values);
  return {};
}

Value Instructions::call_pure(ir::Type result, const std::string& function,
                              const std::vector<Value>& arguments) {
  std::vector<std::pair<std::string, std::string>> typed;
  typed.reserve(arguments.size());
  for (const Value& argument : arguments) typed.emplace_back(type_name(argument.type), argument.name);
  return {call(type_name(result), function, typed, " nounwind willreturn memory(none)"), result};
}

Value Instructions::intrinsic(std::string_view name, const std::vector<Value>& arguments) {
  const ir::Type type = arguments[0].type;
  return call_pure(type, fmt::format("llvm.{}.{}", name, type_suffix(type)), arguments);
}

std::string Instructions::allocate(const std::string& type) {
  std::string name = fmt::format("%s{}", ++count_);
  allocations_ += fmt::format("  {} = alloca {}\n", name, type);
  return name;
}

std::string Instructions::variable(ir::Type type) {
  std::string name = allocate(type_name(type));
  allocations_ += fmt::format("  store {} zeroinitializer, ptr {}\n", type_name(type), name);
  return name;
}

Value Instructions::load(const std::string& variable, ir::Type type) {
  return {let("load {}, ptr {}", type_name(type), variable), type};
}

void Instructions::store(const std::string& variable, const Value& value) {
  add("store {}, ptr {}", value.typed(), variable);
}

void Instructions::start(const std::string& label) {
  jump(label);
  body_ += label + ":\n";
  label_ = label;
  has_ended_ = false;
}

void Instructions::finish(const std::string& terminator) {
  if (!std::exchange(has_ended_, true)) add("{}", terminator);
}

void Instructions::branch(const Value& test, const std::string& if_true, const std::string& if_false,
                          std::string_view metadata) {
  finish(fmt::format("br {}, label %{}, label %{}{}", test.typed(), if_true, if_false, metadata));
}

}  // namespace pyker::codegen::native
