// A vector of bools is one of ints, with all bits set in a true lane.
#include <fmt/core.h>

#include "codegen/opencl/expressions.h"

namespace pyker::codegen {
namespace {

using abi::DType;
using abi::Op;
using ir::element_of;
using ir::Expr;
using Kind = ir::Node::Kind;

int width_of(DType element) { return element == DType::Bool ? 4 : abi::size_of(element); }

/// A mask whose lanes have `from` bytes, with lanes of `to` bytes.
std::string resized(const std::string& mask, int from, int to, int lanes) {
  return from == to ? mask
                    : fmt::format("convert_{}({})", type_name({abi::integer_type(to, true), lanes}), mask);
}

bool is_all_lanes(const Expr& mask) {
  return mask->kind == Kind::Lanes && mask->id == static_cast<int>(ir::LaneOp::Splat) &&
         ir::is_true(mask->operands[0]);
}

}  // namespace

ExpressionPrinter::Text ExpressionPrinter::vector(const Expr& expr) {
  const auto& operands = expr->operands;
  const int lanes = expr->type.lanes;
  const auto tight = [&](std::size_t place) { return within(Binding::Unary, exact(operands[place])); };
  const auto as_mask = [&](const std::string& text, DType compared) {
    return resized(text, width_of(compared), 4, lanes);
  };
  switch (expr->kind) {
    case Kind::Lanes: return across_lanes(expr);
    case Kind::Load: {
      const std::string loaded = masked_access(expr, "");
      return {element_of(expr) == DType::Bool ? resized(loaded + " != (uchar)0", 1, 4, lanes) : loaded};
    }
    case Kind::Select:
      return {
          fmt::format("{} ? {} : {}", within(Binding::Unary, mask(operands[0], width_of(element_of(expr)))),
                      tight(1), tight(2)),
          Binding::Conditional};
    case Kind::Cast: {
      const DType from = element_of(operands[0]);
      if (element_of(expr) == DType::Bool)
        return {as_mask(fmt::format("({} != ({})0)", tight(0), type_name(from)), from)};
      if (abi::is_integer(from) && abi::is_integer(element_of(expr)) &&
          width_of(from) == width_of(element_of(expr)))
        return call("as_" + type_name(expr->type), operands, false);
      const bool saturates = abi::is_float(from) && abi::is_integer(element_of(expr)) && !expr->plain;
      return {fmt::format("convert_{}{}({})", type_name(expr->type), saturates ? "_sat" : "",
                          from == DType::Bool ? tight(0) + " & 1" : exact(operands[0]).text)};
    }
    case Kind::Call: {
      const Text called = call(helpers_.builtin(*expr->builtin, operands[0]->type, target_), operands, false);
      return element_of(expr) == DType::Bool ? Text{as_mask(called.text, element_of(operands[0]))} : called;
    }
    default: break;
  }
  const Op op = expr->op;
  if (abi::is_comparison(op)) return mask(expr, 4);
  if (op == Op::Min || op == Op::Max) return call(std::string(abi::name_of(op)), operands, false);
  if (operands.size() == 1)
    return {(op == Op::Negate ? "-" : "~") + within(Binding::Atom, exact(operands[0])), Binding::Unary};
  const std::string_view symbol = op == Op::And           ? "&"
                                  : op == Op::Or          ? "|"
                                  : op == Op::FloorDivide ? "/"
                                                          : abi::name_of(op);
  return {fmt::format("{} {} {}", tight(0), symbol, tight(1)), Binding::Bits};
}

ExpressionPrinter::Text ExpressionPrinter::mask(const Expr& expr, int bytes) {
  // A comparison's lanes are as wide as its operands'.
  const bool compares = expr->kind == Kind::Operation && abi::is_comparison(expr->op);
  const auto side = [&](std::size_t place) { return within(Binding::Unary, exact(expr->operands[place])); };
  Text text = compares
                  ? Text{fmt::format("{} {} {}", side(0), abi::name_of(expr->op), side(1)), Binding::Bits}
                  : exact(expr);
  const int width = compares ? width_of(element_of(expr->operands[0])) : 4;
  return width == bytes ? text : Text{resized(text.text, width, bytes, expr->type.lanes)};
}

ExpressionPrinter::Text ExpressionPrinter::across_lanes(const Expr& expr) {
  const auto& operands = expr->operands;
  const std::string type = type_name(expr->type);
  switch (static_cast<ir::LaneOp>(expr->id)) {
    case ir::LaneOp::Splat: {
      const Expr value =
          element_of(expr) != DType::Bool
              ? operands[0]
              : ir::select(operands[0], ir::integer(-1, DType::Int32), ir::integer(0, DType::Int32));
      return {fmt::format("({})({})", type, exact(value).text), Binding::Unary};
    }
    case ir::LaneOp::Ramp: {
      std::string numbers = "0";
      for (int lane = 1; lane < expr->type.lanes; ++lane) numbers += fmt::format(", {}", lane);
      return {fmt::format("({})({})", type, numbers), Binding::Unary};
    }
    case ir::LaneOp::Any: return call(helpers_.instantiate("any", operands[0]->type), operands, true);
    case ir::LaneOp::First: return call(helpers_.instantiate("first", operands[0]->type), operands, true);
    case ir::LaneOp::Pack: return call(fmt::format("({})", type), operands, false);
    default:
      if (const auto lane = ir::integer_value(operands[1]))
        return {fmt::format("{}.s{:x}", within(Binding::Atom, exact(operands[0])), *lane)};
      return call(helpers_.instantiate("extract", operands[0]->type), operands, true);
  }
}

std::string ExpressionPrinter::masked_access(const Expr& load, const std::string& stored) {
  const ir::Buffer& buffer = module_.buffers[load->id];
  const Expr& address = load->operands[0];
  const Expr& active = load->operands[1];
  const ir::Type type(element_of(load) == DType::Bool ? DType::UInt8 : element_of(load), load->type.lanes);
  const std::string space = buffer.space == ir::Buffer::Space::Private ? "private" : "global";
  std::string array = interface_.name_of_buffer(load->id);
  std::string place = exact(address).text;
  if (load->plain) {
    return stored.empty()
               ? fmt::format("*({} const {}*)&{}[{}]", space, type_name(type), array, place)
               : fmt::format("*({} {}*)&{}[{}] = {}", space, type_name(type), array, place, stored);
  }
  const bool is_by_int = element_of(address) == DType::Int32;
  const Helpers::Words words{{"SPACE", space},
                             {"IN", space == "private" ? "_private" : ""},
                             {"INDEX", type_name(element_of(address))},
                             {"BY", is_by_int ? "_by_int" : ""}};
  if (address->type.lanes == 1 && is_all_lanes(active)) {
    return fmt::format("{}(&{}[{}]{})", helpers_.instantiate(stored.empty() ? "read" : "write", type, words),
                       array, place, stored.empty() ? "" : ", " + stored);
  }
  if (abi::is_complex(buffer.element)) {
    array = fmt::format("({} {}*){}", space, type_name(type.element), array);
    place = fmt::format("2 * ({}) + {}", place, load->part);
  }
  const bool is_contiguous = address->type.lanes == 1;
  const char* job = stored.empty() ? is_contiguous ? "load" : "gather" : is_contiguous ? "store" : "scatter";
  return fmt::format("{}({}, {}, {}{})", helpers_.instantiate(job, type, words), array, place,
                     exact(active).text, stored.empty() ? "" : ", " + stored);
}

}  // namespace pyker::codegen
