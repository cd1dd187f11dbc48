// A vector of bools is one of ints, with all bits set in a true lane.
#include <fmt/format.h>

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
  return mask->kind == Kind::Lanes && mask->id == static_cast<int>(ir::LaneOp::Spread) &&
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
      return {fmt::format("{} ? {} : {}", resized(tight(0), 4, width_of(element_of(expr)), lanes), tight(1),
                          tight(2)),
              Binding::Conditional};
    case Kind::Cast: {
      const DType from = element_of(operands[0]);
      if (element_of(expr) == DType::Bool)
        return {as_mask(fmt::format("({} != ({})0)", tight(0), type_name(from)), from)};
      const bool saturates = abi::is_float(from) && abi::is_integer(element_of(expr)) && !expr->plain;
      return {fmt::format("convert_{}{}({})", type_name(expr->type), saturates ? "_sat" : "",
                          from == DType::Bool ? tight(0) + " & 1" : exact(operands[0]).text)};
    }
    case Kind::Call: {
      const Text called = call(support_.name_on_vectors(*expr->builtin, operands[0]->type), operands, false);
      return element_of(expr) == DType::Bool ? Text{as_mask(called.text, element_of(operands[0]))} : called;
    }
    default: break;
  }
  const Op op = expr->op;
  if (op == Op::Min || op == Op::Max) return call(std::string(abi::name_of(op)), operands, false);
  if (operands.size() == 1)
    return {(op == Op::Negate ? "-" : "~") + within(Binding::Atom, exact(operands[0])), Binding::Unary};
  const std::string_view symbol = op == Op::And           ? "&"
                                  : op == Op::Or          ? "|"
                                  : op == Op::FloorDivide ? "/"
                                                          : abi::name_of(op);
  const std::string text = fmt::format("{} {} {}", tight(0), symbol, tight(1));
  if (abi::is_comparison(op) && width_of(element_of(operands[0])) != 4)
    return {as_mask(text, element_of(operands[0]))};
  return {text, Binding::Bits};
}

ExpressionPrinter::Text ExpressionPrinter::across_lanes(const Expr& expr) {
  const auto& operands = expr->operands;
  const std::string type = type_name(expr->type);
  switch (static_cast<ir::LaneOp>(expr->id)) {
    case ir::LaneOp::Spread: {
      const Expr value =
          element_of(expr) != DType::Bool
              ? operands[0]
              : ir::select(operands[0], ir::integer(-1, DType::Int32), ir::integer(0, DType::Int32));
      return {fmt::format("({})({})", type, exact(value).text), Binding::Unary};
    }
    case ir::LaneOp::Numbers: {
      std::string numbers = "0";
      for (int lane = 1; lane < expr->type.lanes; ++lane) numbers += fmt::format(", {}", lane);
      return {fmt::format("({})({})", type, numbers), Binding::Unary};
    }
    case ir::LaneOp::Any: return call(support_.on_lanes("any", operands[0]->type), operands, true);
    case ir::LaneOp::First: return call(support_.on_lanes("first", operands[0]->type), operands, true);
    case ir::LaneOp::Pack: return call(fmt::format("({})", type), operands, false);
    default:
      if (const auto lane = ir::integer_value(operands[1]))
        return {fmt::format("{}.s{:x}", within(Binding::Atom, exact(operands[0])), *lane)};
      return call(support_.on_lanes("pick", operands[0]->type), operands, true);
  }
}

std::string ExpressionPrinter::masked_access(const Expr& load, const std::string& stored) {
  const ir::Buffer& buffer = module_.buffers[load->id];
  const Expr& address = load->operands[0];
  const Expr& mask = load->operands[1];
  const ir::Type type(element_of(load) == DType::Bool ? DType::UInt8 : element_of(load), load->type.lanes);
  const std::string space = buffer.space == ir::Buffer::Space::Private ? "private" : "global";
  std::string array = interface_.name_of_buffer(load->id);
  std::string place = exact(address).text;
  if (load->plain) {
    return stored.empty()
               ? fmt::format("*({} const {}*)&{}[{}]", space, type_name(type), array, place)
               : fmt::format("*({} {}*)&{}[{}] = {}", space, type_name(type), array, place, stored);
  }
  if (address->type.lanes == 1 && is_all_lanes(mask)) {
    return fmt::format("{}(&{}[{}]{})", support_.on_lanes(stored.empty() ? "read" : "write", type, space),
                       array, place, stored.empty() ? "" : ", " + stored);
  }
  if (abi::is_complex(buffer.element)) {
    array = fmt::format("({} {}*){}", space, type_name(type.element), array);
    place = fmt::format("2 * ({}) + {}", place, load->part);
  }
  const bool is_in_a_row = address->type.lanes == 1;
  const char* job = stored.empty() ? is_in_a_row ? "load" : "gather" : is_in_a_row ? "store" : "scatter";
  return fmt::format("{}({}, {}, {}{})",
                     support_.on_lanes(job, type, space, is_in_a_row ? DType::Int64 : element_of(address)),
                     array, place, exact(mask).text, stored.empty() ? "" : ", " + stored);
}

}  // namespace pyker::codegen
