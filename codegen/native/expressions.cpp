#include "codegen/native/expressions.h"

#include <algorithm>

#include "codegen/native/arithmetic.h"
#include "ir/analysis/usage.h"
#include "ir/internal_error.h"
#include "ir/traverse.h"

namespace pyker::codegen::native {
namespace {

using abi::DType;
using abi::Op;
using ir::Expr;
using Kind = ir::Node::Kind;

/// Whether evaluating it in vain could crash, or take long.
bool is_worth_skipping(const Expr& expr) {
  return ir::any_node(expr, [](const Expr& node) {
    return node->kind == Kind::Load || ir::is_operation(node, {Op::FloorDivide, Op::Modulo}) ||
           (node->kind == Kind::Call && !node->builtin->has(abi::kInstruction));
  });
}

}  // namespace

std::string helper_name(const ir::Function& helper) {
  if (helper.body.size() == 1) return {};
  return fmt::format("helper.{}.{}x{}", helper.name, abi::name_of(ir::element_of(helper.parameters[0])),
                     helper.parameters[0]->type.lanes);
}

const std::string& ExpressionPrinter::place_of(const Expr& variable) {
  std::string& place = places_[variable->id];
  if (place.empty()) place = code_.variable(variable->type);
  return place;
}

std::vector<Value> ExpressionPrinter::print(std::span<const Expr> exprs) {
  std::vector<Value> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) values.push_back(print(expr));
  return values;
}

Value ExpressionPrinter::print(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  if (ir::is_lazy(expr) && expr->type.lanes == 1 &&
      std::any_of(operands.begin() + 1, operands.end(), is_worth_skipping)) {
    if (expr->kind == Kind::Select) return lazily(operands[0], operands[1], operands[2]);
    return expr->op == Op::And ? lazily(operands[0], operands[1], ir::boolean(false))
                               : lazily(operands[0], ir::boolean(true), operands[1]);
  }
  switch (expr->kind) {
    case Kind::Constant: return constant(expr->constant, expr->type.lanes);
    case Kind::Variable:
      return bound_.contains(expr->id) ? bound_[expr->id] : code_.load(place_of(expr), expr->type);
    case Kind::Input:
    case Kind::Host: return interface_.value(expr);
    case Kind::Load: return load_element(code_, element(expr));
    case Kind::Operation: return operate(code_, expr->op, print(operands), rules_);
    case Kind::Select: {
      const std::vector<Value> values = print(operands);
      return code_.select(values[0], values[1], values[2]);
    }
    case Kind::Cast: return cast(code_, print(operands[0]), ir::element_of(expr), expr->plain);
    case Kind::Call: return call(*expr->builtin, print(operands));
    case Kind::Lanes: return across_lanes(expr);
    default: throw ir::InternalError("an expression cannot be printed");
  }
}

Value ExpressionPrinter::lazily(const Expr& test, const Expr& if_true, const Expr& if_false) {
  const std::string labels[] = {code_.new_label(), code_.new_label()};
  const std::string after = code_.new_label();
  code_.branch(print(test), labels[0], labels[1]);
  const auto side = [&](const std::string& label, const Expr& expr) {
    code_.start(label);
    const Value value = print(expr);
    code_.jump(after);
    return fmt::format("[{}, %{}]", value.name, code_.current_label());
  };
  const std::string first = side(labels[0], if_true);
  const std::string second = side(labels[1], if_false);
  code_.start(after);
  return {code_.let("phi {} {}, {}", type_name(if_true->type), first, second), if_true->type};
}

std::vector<Value> ExpressionPrinter::widened_lanes(const Expr& index) {
  const int lanes = index->type.lanes;
  const auto is = [&](ir::LaneOp op) {
    return index->kind == Kind::Lanes && index->id == static_cast<int>(op);
  };
  const bool is_signed = abi::is_signed(ir::element_of(index));
  std::vector<Value> values;
  if (is(ir::LaneOp::Splat)) {
    values.assign(lanes, widened_lanes(index->operands[0]).front());
  } else if (is(ir::LaneOp::Ramp)) {
    for (int lane = 0; lane < lanes; ++lane) values.push_back(whole(lane, DType::Int64));
  } else if (is_signed && ir::is_operation(index, {Op::Add, Op::Subtract, Op::Multiply})) {
    // Signed arithmetic that is still an operation cannot overflow, so it means the same in 64 bits.
    values = widened_lanes(index->operands[0]);
    const std::vector<Value> others = widened_lanes(index->operands[1]);
    const char* opcode = index->op == Op::Add ? "add" : index->op == Op::Subtract ? "sub" : "mul";
    for (int lane = 0; lane < lanes; ++lane) values[lane] = code_.binary(opcode, values[lane], others[lane]);
  } else if (index->kind == Kind::Cast && ir::element_of(index) == DType::Int64 &&
             abi::is_signed(ir::element_of(index->operands[0]))) {
    values = widened_lanes(index->operands[0]);
  } else {
    const Value whole_index = print(index);
    for (int lane = 0; lane < lanes; ++lane)
      values.push_back(cast(code_,
                            lanes > 1 ? code_.extract(whole_index, whole(lane, DType::Int32)) : whole_index,
                            DType::Int64));
  }
  return values;
}

Element ExpressionPrinter::element(const Expr& load) {
  const std::vector<Expr>& operands = load->operands;
  // A program's host code has the address in place of the handle, whose stride is 0.
  const bool has_address = module_.buffers[load->id].space == ir::Buffer::Space::Heap;
  Element element{has_address ? code_.let("inttoptr {} to ptr", print(operands[0]).typed())
                              : interface_.buffer(load->id, code_),
                  module_.buffers[load->id].element,
                  load->type,
                  {},
                  load->part};
  if (load->type.lanes > 1) {
    element.places = widened_lanes(operands[0]);
    element.mask = print(operands[1]);
    return element;
  }
  Expr address;
  for (std::size_t place = 0; place < operands.size(); place += 2) {
    const Expr term = ir::binary(Op::Multiply, operands[place], operands[place + 1]);
    address = address ? ir::binary(Op::Add, address, term) : term;
  }
  element.places = widened_lanes(address ? address : ir::integer(0));
  return element;
}

Value ExpressionPrinter::across_lanes(const Expr& expr) {
  std::vector<Value> values = print(expr->operands);
  switch (static_cast<ir::LaneOp>(expr->id)) {
    case ir::LaneOp::Splat: return code_.splat(values[0], expr->type.lanes);
    case ir::LaneOp::Ramp:
      for (int lane = 0; lane < expr->type.lanes; ++lane) values.push_back(whole(lane, ir::element_of(expr)));
      [[fallthrough]];
    case ir::LaneOp::Pack: return code_.pack(values);
    case ir::LaneOp::Extract: return code_.extract(values[0], values[1]);
    case ir::LaneOp::Any:
      return code_.call_pure(DType::Bool, "llvm.vector.reduce.or." + type_suffix(values[0].type), values);
    default: {
      const int lanes = values[0].type.lanes;
      const std::string bits = code_.let("bitcast {} to i{}", values[0].typed(), lanes);
      return code_.intrinsic(
          "cttz", {{code_.let("zext i{} {} to i32", lanes, bits), DType::Int32}, whole(0, DType::Bool)});
    }
  }
}

Value ExpressionPrinter::call(const abi::Builtin& builtin, const std::vector<Value>& arguments) {
  const ir::Type type = arguments[0].type;
  if (type.lanes > 1 && builtin.has(abi::kScalarised)) {
    std::vector<Value> results;
    for (int lane = 0; lane < type.lanes; ++lane) {
      std::vector<Value> scalars = arguments;
      for (Value& each : scalars) each = code_.extract(each, whole(lane, DType::Int32));
      results.push_back(call(builtin, scalars));
    }
    return code_.pack(results);
  }
  for (const ir::Function& helper : module_.functions) {
    if (helper.builtin == &builtin && helper.parameters[0]->type == type)
      return call_helper(helper, arguments);
  }
  return call_builtin(code_, builtin, arguments);
}

Value ExpressionPrinter::call_helper(const ir::Function& helper, const std::vector<Value>& arguments) {
  const std::string name = helper_name(helper);
  if (name.empty()) {
    for (std::size_t place = 0; place < arguments.size(); ++place)
      bound_[helper.parameters[place]->id] = arguments[place];
    return print(helper.body[0].values[0]);
  }
  std::string list;
  for (const Value& argument : arguments) list += (list.empty() ? "" : ", ") + argument.typed();
  return {code_.let("call {} @{}({})", type_name(helper.results[0]), name, list), helper.results[0]};
}

}  // namespace pyker::codegen::native
