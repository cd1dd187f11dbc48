#include "codegen/opencl/expressions.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>

#include "ir/internal_error.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::codegen {
namespace {

using abi::DType;
using abi::Op;
using ir::element_of;
using ir::Expr;
using Kind = ir::Node::Kind;

/// Whether C makes this cast by itself when the operand meets a value of the cast's type.
bool is_implicit(const Expr& expr) {
  return ir::before_widening(expr) != expr && expr->type.lanes == 1 &&
         abi::is_float(element_of(expr)) == abi::is_float(element_of(expr->operands[0]));
}

bool can_be_loose(const Expr& expr) { return ir::is_constant(expr) || is_implicit(expr); }

/// The call that gives a `size_t`; empty if the expression is no such call.
std::string work_item_call(const Expr& expr) {
  if (expr->kind == Kind::WorkItem) {
    constexpr std::array kNames{"get_global_id", "get_local_id", "get_group_id"};
    if (expr->query == ir::Query::Dimensions) return "get_work_dim()";
    return fmt::format("{}({})", kNames[static_cast<int>(expr->query)], expr->id);
  }
  return {};
}

std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::Negate: return "-";
    case Op::Not: return "!";
    case Op::FloorDivide: return "/";
    case Op::And: return "&&";
    case Op::Or: return "||";
    default: return abi::name_of(op);
  }
}

}  // namespace

std::string type_name(ir::Type type) {
  if (type.element == DType::Bool) return type.lanes == 1 ? "bool" : type_name({DType::Int32, type.lanes});
  return fmt::format("{}{}", abi::storage_name_of(type.element),
                     type.lanes == 1 ? "" : std::to_string(type.lanes));
}

std::string ExpressionPrinter::within(Binding binding, const Text& text) {
  return text.binding < binding ? "(" + text.text + ")" : text.text;
}

ExpressionPrinter::Text ExpressionPrinter::literal(abi::Scalar value, bool typed) {
  const DType type = value.type();
  const std::int64_t bits = value.as_integer();
  std::string text;
  if (type == DType::Bool) {
    text = value.is_true() ? "true" : "false";
  } else if (abi::is_float(type) && !std::isfinite(value.as_real())) {
    text = fmt::format("{}{}{}", std::signbit(value.as_real()) ? "-" : "",
                       type == DType::Float64 ? "(double)" : "",
                       std::isnan(value.as_real()) ? "NAN" : "INFINITY");
  } else if (abi::is_float(type)) {
    text = type == DType::Float32 ? fmt::format("{}", static_cast<float>(value.as_real()))
                                  : fmt::format("{}", value.as_real());
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    if (type == DType::Float32) text += "f";
  } else if (type == DType::Int64 && bits == std::numeric_limits<std::int64_t>::min()) {
    text = "LONG_MIN";
  } else if (type == DType::Int32 && bits == std::numeric_limits<std::int32_t>::min()) {
    text = "INT_MIN";
  } else {
    const bool fits_int = bits == static_cast<std::int32_t>(bits) && (bits >= 0 || abi::is_signed(type));
    text = abi::is_unsigned(type) ? std::to_string(static_cast<std::uint64_t>(bits)) : std::to_string(bits);
    if (typed || !fits_int)
      text += type == DType::Int64 ? "L" : type == DType::UInt64 ? "UL" : type == DType::UInt32 ? "U" : "";
  }
  return {text, text[0] == '-' || text[0] == '(' ? Binding::Unary : Binding::Atom};
}

std::string bare_literal(abi::Scalar value) { return ExpressionPrinter::literal(value, false).text; }

ExpressionPrinter::Text ExpressionPrinter::exact(const Expr& expr) {
  const auto& operands = expr->operands;
  if (expr->kind == Kind::Lanes || (expr->type.lanes > 1 && expr->kind != Kind::Variable))
    return vector(expr);
  switch (expr->kind) {
    case Kind::Constant: return literal(expr->constant, true);
    case Kind::Variable: return {variable_names[expr->id]};
    case Kind::Input:
    case Kind::Host: return {interface_.name_of(expr), Binding::Unary};
    case Kind::WorkItem: return {"(long)" + work_item_call(expr), Binding::Unary};
    case Kind::Load:
      if (holds_halves(expr))
        return {fmt::format("vload_half({}, {})", converted(ir::address_of(expr)),
                            interface_.name_of_buffer(expr->id))};
      // NumPy takes any byte but zero for true.
      return element_of(expr) == DType::Bool ? Text{element(expr) + " != 0", Binding::Comparison}
                                             : Text{element(expr)};
    case Kind::Operation: return operation(expr);
    case Kind::Select: {
      const auto [if_true, if_false] = pair(operands[1], operands[2]);
      return {fmt::format("{} ? {} : {}", within(Binding::Or, exact(operands[0])),
                          within(Binding::Or, if_true), if_false.text),
              Binding::Conditional};
    }
    case Kind::Cast: return conversion(expr);
    case Kind::Call: {
      const std::string name = helpers_.builtin(*expr->builtin, operands[0]->type, target_);
      return call(name, operands, abi::is_integer(element_of(operands[0])) && helpers_.has(name));
    }
    default: throw ir::InternalError("an expression cannot be printed");
  }
}

ExpressionPrinter::Text ExpressionPrinter::loose(const Expr& expr) {
  if (ir::is_constant(expr)) return literal(expr->constant, false);
  return exact(is_implicit(expr) ? expr->operands[0] : expr);
}

std::string ExpressionPrinter::converted(const Expr& expr) {
  const bool narrows_query = expr->kind == Kind::Cast && abi::is_integer(element_of(expr));
  const std::string query = work_item_call(narrows_query ? expr->operands[0] : expr);
  return query.empty() ? loose(expr).text : query;
}

std::pair<ExpressionPrinter::Text, ExpressionPrinter::Text> ExpressionPrinter::pair(const Expr& left,
                                                                                    const Expr& right) {
  // C widens anything short to an int. For a wider type, one operand must show it.
  if (element_of(left) == DType::Int32) return {loose(left), loose(right)};
  if (can_be_loose(left) && (!can_be_loose(right) || ir::is_constant(left)))
    return {loose(left), exact(right)};
  return {exact(left), loose(right)};
}

ExpressionPrinter::Text ExpressionPrinter::operation(const Expr& expr) {
  const auto& operands = expr->operands;
  if (expr->op == Op::Min || expr->op == Op::Max) {
    // Their overloads need both types exactly, and a short select or literal is an int in C.
    return call(std::string(abi::name_of(expr->op)), operands, false);
  }
  if (operands.size() == 2) return infix(expr->op, operands[0], operands[1]);
  if (expr->op == Op::Not && operands[0]->kind == Kind::Load)
    return {element(operands[0]) + " == 0", Binding::Comparison};
  const Text operand = element_of(expr) == DType::Int32 ? loose(operands[0]) : exact(operands[0]);
  const bool would_merge = operand.text[0] == '-';
  return {
      fmt::format("{}{}", symbol_of(expr->op), within(would_merge ? Binding::Atom : Binding::Unary, operand)),
      Binding::Unary};
}

ExpressionPrinter::Text ExpressionPrinter::infix(Op op, const Expr& left, const Expr& right) {
  const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
  const auto [first, second] =
      shifts ? std::pair(element_of(left) == DType::Int32 ? loose(left) : exact(left), loose(right))
             : pair(left, right);
  if (op == Op::BitXor && second.text == kOpaqueZero) return {fmt::format("PYKER_OPAQUE({})", first.text)};
  // The tightness that each side needs. Where C's order surprises people, there are brackets anyway.
  Binding own = Binding::Product;
  Binding for_left = Binding::Product;
  Binding for_right = Binding::Unary;
  if (op == Op::Add || op == Op::Subtract) {
    own = for_left = Binding::Sum;
    for_right = Binding::Product;
  } else if (shifts || op == Op::BitAnd || op == Op::BitOr || op == Op::BitXor) {
    own = shifts ? Binding::Shift : Binding::Bits;
    for_left = !shifts && ir::is_operation(left, op) ? own : Binding::Unary;
  } else if (abi::is_comparison(op)) {
    own = Binding::Comparison;
    for_left = for_right = Binding::Sum;
  } else if (op == Op::And || op == Op::Or) {
    own = op == Op::And ? Binding::And : Binding::Or;
    for_left = ir::is_operation(left, op) ? own : Binding::Comparison;
    for_right = ir::is_operation(right, op) ? own : Binding::Comparison;
  }
  return {fmt::format("{} {} {}", within(for_left, first), symbol_of(op), within(for_right, second)), own};
}

ExpressionPrinter::Text ExpressionPrinter::conversion(const Expr& expr) {
  const Expr& operand = expr->operands[0];
  const DType from = element_of(operand);
  if (element_of(expr) == DType::Bool) return infix(Op::NotEqual, operand, ir::integer(0, from));
  const std::string type = type_name(expr->type);
  if (abi::is_float(from) && abi::is_integer(element_of(expr)) && !expr->plain) {
    return call("convert_" + type + "_sat", {operand}, false);
  }
  const std::string query = work_item_call(operand);
  return {fmt::format("({}){}", type, query.empty() ? within(Binding::Unary, exact(operand)) : query),
          Binding::Unary};
}

ExpressionPrinter::Text ExpressionPrinter::call(const std::string& function,
                                                const std::vector<Expr>& arguments, bool has_prototype) {
  const auto text_of = [&](const Expr& argument) {
    return has_prototype ? converted(argument) : exact(argument).text;
  };
  return {fmt::format("{}({})", function, join(ir::transformed(arguments, text_of)))};
}

bool ExpressionPrinter::holds_halves(const Expr& load) const {
  return module_.buffers[load->id].element == DType::Float16;
}

std::string ExpressionPrinter::element(const Expr& load) {
  const char* part = !abi::is_complex(module_.buffers[load->id].element) ? "" : load->part == 0 ? ".x" : ".y";
  const std::string& array = interface_.name_of_buffer(load->id);
  const Interface::Field* field = interface_.field_of_buffer(load->id);
  if (field == nullptr) return fmt::format("{}[{}]{}", array, converted(ir::address_of(load)), part);
  // Only the strides inside a record are constants.
  const auto address = [&](bool is_inside) {
    std::vector<Expr> operands;
    for (auto index = load->operands.begin(); index != load->operands.end(); index += 2) {
      if (ir::is_constant(index[1]) == is_inside) operands.insert(operands.end(), index, index + 2);
    }
    return "[" + converted(ir::address_of(ir::load(load->id, load->type, std::move(operands)))) + "]";
  };
  return array + address(false) + field->path + (field->is_array ? address(true) : "") + part;
}

std::string ExpressionPrinter::assignment(const Expr& target, const Expr& value) {
  if (target->type.lanes > 1) {
    if (target->kind != Kind::Load) return fmt::format("{} = {}", exact(target).text, exact(value).text);
    return masked_access(
        target, exact(element_of(value) == DType::Bool ? ir::cast(DType::UInt8, value) : value).text);
  }
  if (target->kind == Kind::Load && holds_halves(target)) {
    return fmt::format("vstore_half_rte({}, {}, {})", exact(value).text, converted(ir::address_of(target)),
                       interface_.name_of_buffer(target->id));
  }
  const std::string place = target->kind == Kind::Load ? element(target) : exact(target).text;
  const bool updates =
      ir::is_operation(value, {Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::FloorDivide, Op::Modulo,
                               Op::ShiftLeft, Op::ShiftRight, Op::BitAnd, Op::BitOr, Op::BitXor}) &&
      ir::same(value->operands[0], target) && element_of(target) != DType::Bool;
  if (!updates) return fmt::format("{} = {}", place, converted(value));
  return fmt::format("{} {}= {}", place, symbol_of(value->op), loose(value->operands[1]).text);
}

}  // namespace pyker::codegen
