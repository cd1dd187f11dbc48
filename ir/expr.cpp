#include "ir/expr.h"

#include <algorithm>
#include <utility>

#include "ir/internal_error.h"

namespace pyker::ir {
namespace {

using Kind = Node::Kind;

constexpr int kLargestSize = 1 << 24;

Node node_of(Kind kind, Type type, std::vector<Expr> operands = {}) {
  Node node;
  node.kind = kind;
  node.type = type;
  node.uniform = type.lanes == 1 && kind != Kind::Variable && kind != Kind::WorkItem && kind != Kind::Load;
  for (const Expr& operand : operands) {
    node.uniform = node.uniform && operand->uniform;
    node.size = std::min(node.size + operand->size, kLargestSize);
    node.depth = std::max(node.depth, operand->depth + 1);
  }
  node.operands = std::move(operands);
  return node;
}

Expr share(Node node) { return std::make_shared<const Node>(std::move(node)); }

/// Shares the node, or its value if all its operands are constants.
Expr fold(Node node) {
  Expr expr = share(std::move(node));
  if (!expr->uniform || !std::all_of(expr->operands.begin(), expr->operands.end(), is_constant)) return expr;
  const Expr value = constant(abi::evaluate(to_formula(expr), {}));
  return expr->name.empty() ? value : named(value, expr->name);
}

Expr across_lanes(LaneOp op, Type type, std::vector<Expr> operands) {
  Node node = node_of(Kind::Lanes, type, std::move(operands));
  node.id = static_cast<int>(op);
  return share(std::move(node));
}

Op opposite(Op comparison) {
  switch (comparison) {
    case Op::Equal: return Op::NotEqual;
    case Op::NotEqual: return Op::Equal;
    case Op::Less: return Op::GreaterEqual;
    case Op::LessEqual: return Op::Greater;
    case Op::Greater: return Op::LessEqual;
    default: return Op::Less;
  }
}

/// Compares two that are the `same`. One that is plain on one side of a test may not be on the other.
bool are_equally_plain(const Expr& left, const Expr& right) {
  return left == right || (left->plain == right->plain &&
                           std::ranges::equal(left->operands, right->operands, are_equally_plain));
}

Expr simplify_logic(Op op, const Expr& left, const Expr& right) {
  const bool deciding = op == Op::Or;
  if (is_constant(left)) return is_true(left) == deciding ? left : right;
  if (is_constant(right)) return is_true(right) == deciding ? right : left;
  return nullptr;
}

Expr simplify_integers(Op op, const Expr& left, const Expr& right) {
  const auto first = integer_value(left);
  const auto second = integer_value(right);
  switch (op) {
    case Op::Add: return first == 0 ? right : second == 0 ? left : nullptr;
    case Op::Subtract:
      if (is_operation(left, Op::Add) && same(left->operands[0], right)) return left->operands[1];
      [[fallthrough]];
    case Op::ShiftLeft:
    case Op::ShiftRight: return second == 0 ? left : nullptr;
    case Op::Multiply: return first == 1 || second == 0 ? right : second == 1 || first == 0 ? left : nullptr;
    case Op::FloorDivide: return second == 1 ? left : nullptr;
    case Op::Equal:
    case Op::NotEqual: {
      // A tag that says which type a value has is a choice of constants, and is tested against one.
      if (!second || left->kind != Kind::Select || element_of(left) != DType::Int32) return nullptr;
      const auto& parts = left->operands;
      if (!is_constant(parts[1]) && !is_constant(parts[2])) return nullptr;
      return select(parts[0], binary(op, parts[1], right), binary(op, parts[2], right));
    }
    default: return nullptr;
  }
}

}  // namespace

Expr constant(abi::Scalar value) {
  Node node = node_of(Kind::Constant, value.type());
  node.constant = value;
  return share(std::move(node));
}

Expr integer(std::int64_t value, DType type) { return constant(abi::Scalar::integer(value, type)); }
Expr real(double value, DType type) { return constant(abi::Scalar::real(value, type)); }
Expr boolean(bool value) { return constant(abi::Scalar::boolean(value)); }

Expr variable(int id, Type type) {
  Node node = node_of(Kind::Variable, type);
  node.id = id;
  return share(std::move(node));
}

Expr input(abi::Input input, DType type) {
  Node node = node_of(Kind::Input, type);
  node.input = input;
  return share(std::move(node));
}

Expr work_item(Query query, int axis) {
  Node node = node_of(Kind::WorkItem, DType::Int64);
  node.query = query;
  node.id = axis;
  return share(std::move(node));
}

Expr load(int buffer, Type type, std::vector<Expr> indices_and_strides, int part) {
  expect(indices_and_strides.size() % 2 == 0, "a load has an index with no stride");
  for (const Expr& operand : indices_and_strides) {
    expect(abi::is_signed(element_of(operand)) && operand->type == indices_and_strides[0]->type,
           "the indices and strides of a load must be signed integers of one type");
  }
  Node node = node_of(Kind::Load, type, std::move(indices_and_strides));
  node.id = buffer;
  node.part = part;
  return share(std::move(node));
}

Expr unary(Op op, Expr operand) {
  expect(abi::is_unary(op) && abi::accepts(op, element_of(operand)), "a unary operation on the wrong type");
  if (op == Op::Not && operand->kind == Kind::Operation) {
    const auto& inner = operand->operands;
    if (operand->op == Op::Not) return inner[0];
    // With a NaN, `not x < y` differs from `x >= y`.
    if (abi::is_comparison(operand->op) &&
        (!abi::is_float(element_of(inner[0])) || operand->op == Op::Equal || operand->op == Op::NotEqual)) {
      return binary(opposite(operand->op), inner[0], inner[1]);
    }
  }
  const Type type = operand->type;
  Node node = node_of(Kind::Operation, type, {std::move(operand)});
  node.op = op;
  return fold(std::move(node));
}

Expr binary(Op op, Expr left, Expr right) {
  const Type type = left->type;
  expect(!abi::is_unary(op) && type == right->type && abi::accepts(op, type.element),
         "a binary operation on the wrong types");
  if (op == Op::And || op == Op::Or) {
    if (Expr simpler = simplify_logic(op, left, right)) return simpler;
  } else if (abi::is_integer(type.element)) {
    if (Expr simpler = simplify_integers(op, left, right)) return simpler;
  }
  const Type result = abi::is_comparison(op) ? Type(DType::Bool, type.lanes) : type;
  Node node = node_of(Kind::Operation, result, {std::move(left), std::move(right)});
  node.op = op;
  return fold(std::move(node));
}

Expr plain_binary(Op op, Expr left, Expr right) {
  const std::vector<Expr> operands{left, right};
  Expr result = binary(op, std::move(left), std::move(right));
  // If it was folded, the promise is not about the node that is left.
  return result->operands == operands ? as_plain(result) : result;
}

Expr select(Expr condition, Expr if_true, Expr if_false) {
  const Type type = if_true->type;
  expect(element_of(condition) == DType::Bool && type == if_false->type &&
             (condition->type.lanes == 1 || condition->type.lanes == type.lanes),
         "a select on the wrong types");
  if (is_constant(condition)) return is_true(condition) ? if_true : if_false;
  if (same(if_true, if_false) && are_equally_plain(if_true, if_false)) return if_true;
  if (type == Type(DType::Bool)) {
    if (is_false(if_false) || same(if_false, condition)) return binary(Op::And, condition, if_true);
    if (is_true(if_true) || same(if_true, condition)) return binary(Op::Or, condition, if_false);
    if (is_false(if_true) && is_true(if_false)) return unary(Op::Not, condition);
  }
  return share(node_of(Kind::Select, type, {std::move(condition), std::move(if_true), std::move(if_false)}));
}

Expr cast(DType element, Expr operand) {
  const DType from = element_of(operand);
  if (from == element) return operand;
  // An integer that went through a float would saturate here, where on its own it wraps.
  const Expr& narrow = before_widening(operand);
  if (narrow != operand &&
      (abi::is_float(from) == abi::is_float(element_of(narrow)) || !abi::is_integer(element))) {
    return cast(element, narrow);
  }
  if (operand->kind == Kind::Select && !operand->uniform && operand->operands[1]->uniform &&
      operand->operands[2]->uniform) {
    const auto& parts = operand->operands;
    return select(parts[0], cast(element, parts[1]), cast(element, parts[2]));
  }
  const Type type(element, operand->type.lanes);
  Node node = node_of(Kind::Cast, type, {std::move(operand)});
  node.name = node.operands[0]->name;
  return fold(std::move(node));
}

Expr call(const Builtin& builtin, std::vector<Expr> arguments) {
  expect(static_cast<int>(arguments.size()) == builtin.arity, "a built-in has the wrong number of arguments");
  const Type type = arguments[0]->type;
  for (const Expr& argument : arguments) expect(argument->type == type, "a built-in on mixed types");
  Node node =
      node_of(Kind::Call, Type(builtin.result.value_or(type.element), type.lanes), std::move(arguments));
  node.builtin = &builtin;
  node.uniform = node.uniform && (abi::is_float(type.element) || builtin.spelling == abi::kTrueDivide) &&
                 builtin.is_foldable();
  return fold(std::move(node));
}

const Builtin& builtin(std::string_view spelling) {
  const Builtin* row = abi::find_builtin(spelling);
  if (row == nullptr) throw InternalError("no built-in is called " + std::string(spelling));
  return *row;
}

Expr call(std::string_view spelling, std::vector<Expr> arguments) {
  return call(builtin(spelling), std::move(arguments));
}

Expr unbounded(Op op, std::vector<Expr> operands) {
  const Type type = operands[0]->type;
  expect(abi::is_integer(type.element) && type == operands.back()->type,
         "an unbounded node on the wrong types");
  // A sum that has wrapped cannot be undone.
  const bool may_cancel = op != Op::Subtract || operands[0]->unbounded || !is_operation(operands[0], Op::Add);
  if (Expr simpler =
          operands.size() == 2 && may_cancel ? simplify_integers(op, operands[0], operands[1]) : nullptr)
    return simpler;
  Node node = node_of(Kind::Operation, type, std::move(operands));
  node.op = op;
  node.unbounded = true;
  return share(std::move(node));
}

Expr unbounded_cast(DType element, Expr operand) {
  const bool fits =
      integer_value(operand) >= 0 || converts_exactly(element_of(before_widening(operand)), element);
  if (fits || element_of(operand) == element) return cast(element, std::move(operand));
  Node node = node_of(Kind::Cast, element, {std::move(operand)});
  node.unbounded = true;
  return share(std::move(node));
}

Expr as_bounded(const Expr& expr, std::vector<Expr> operands) {
  if (!expr->unbounded) return with_operands(expr, std::move(operands));
  Node node = *expr;
  node.unbounded = false;
  node.operands.clear();
  return with_operands(share(std::move(node)), std::move(operands));
}

Expr on_host(Expr uniform) {
  expect(uniform->uniform, "the host cannot evaluate a value that varies");
  const Type type = uniform->type;
  return share(node_of(Kind::Host, type, {std::move(uniform)}));
}

Expr masked_load(int buffer, Type type, Expr address, Expr mask, int part) {
  expect(mask->type == Type(DType::Bool, type.lanes), "a load's mask does not match it");
  Node node = node_of(Kind::Load, type, {std::move(address), std::move(mask)});
  node.id = buffer;
  node.part = part;
  return share(std::move(node));
}

Expr aligned_load(int buffer, Type type, Expr address) {
  Node node = *masked_load(buffer, type, std::move(address), splat(boolean(true), type.lanes), 0);
  node.plain = true;
  return share(std::move(node));
}

Expr pack_lanes(std::vector<Expr> scalars) {
  const Type type(element_of(scalars[0]), static_cast<int>(scalars.size()));
  return across_lanes(LaneOp::Pack, type, std::move(scalars));
}

Expr splat(Expr scalar, int lanes) {
  const Type type(element_of(scalar), lanes);
  return across_lanes(LaneOp::Splat, type, {std::move(scalar)});
}

Expr ramp(Type type) { return across_lanes(LaneOp::Ramp, type, {}); }
Expr any_lane(Expr mask) { return across_lanes(LaneOp::Any, DType::Bool, {std::move(mask)}); }
Expr first_lane(Expr mask) { return across_lanes(LaneOp::First, DType::Int32, {std::move(mask)}); }

Expr extract_lane(Expr vector, Expr lane) {
  const Type type = element_of(vector);
  return across_lanes(LaneOp::Extract, type, {std::move(vector), std::move(lane)});
}

Expr bounded_product(const Expr& left, const Expr& right) {
  if (integer_value(left) == 1 || integer_value(right) == 1) return binary(Op::Multiply, left, right);
  const Expr roughly = binary(Op::Multiply, cast(DType::Float64, left), cast(DType::Float64, right));
  return cast(DType::Int64, binary(Op::Min, roughly, integer(abi::kSizeLimit, DType::Float64)));
}

Expr address_of(const Expr& load) {
  const auto& operands = load->operands;
  Expr address = integer(0, operands.empty() ? DType::Int32 : element_of(operands[0]));
  for (std::size_t place = 0; place < operands.size(); place += 2)
    address =
        plain_binary(Op::Add, address, plain_binary(Op::Multiply, operands[place], operands[place + 1]));
  return address;
}

Expr as_plain(const Expr& expr) {
  if (expr->plain || (expr->kind != Kind::Operation && expr->kind != Kind::Cast)) return expr;
  Node node = *expr;
  node.plain = true;
  return share(std::move(node));
}

Expr named(const Expr& expr, std::string name) {
  Node node = *expr;
  node.name = std::move(name);
  return share(std::move(node));
}

Expr with_operands(const Expr& expr, std::vector<Expr> operands) {
  if (operands == expr->operands) return expr;
  Expr result;
  switch (expr->kind) {
    case Kind::Lanes: return across_lanes(static_cast<LaneOp>(expr->id), expr->type, std::move(operands));
    case Kind::Load:
      if (expr->type.lanes == 1) return load(expr->id, expr->type, std::move(operands), expr->part);
      return expr->plain ? aligned_load(expr->id, expr->type, operands[0])
                         : masked_load(expr->id, expr->type, operands[0], operands[1], expr->part);
    case Kind::Operation:
      result = expr->unbounded        ? unbounded(expr->op, operands)
               : operands.size() == 1 ? unary(expr->op, operands[0])
                                      : binary(expr->op, operands[0], operands[1]);
      break;
    case Kind::Select: result = select(operands[0], operands[1], operands[2]); break;
    case Kind::Cast: result = (expr->unbounded ? unbounded_cast : cast)(element_of(expr), operands[0]); break;
    case Kind::Call: result = call(*expr->builtin, operands); break;
    case Kind::Host: return on_host(operands[0]);
    default: throw InternalError("a leaf has no operands");
  }
  if (result->operands != operands) return result;
  if (expr->plain) result = as_plain(result);
  return expr->name.empty() ? result : named(result, expr->name);
}

std::optional<std::int64_t> integer_value(const Expr& expr) {
  if (!is_constant(expr) || !abi::is_integer(element_of(expr))) return std::nullopt;
  const std::int64_t value = expr->constant.as_integer();
  if (value < 0 && element_of(expr) == DType::UInt64) return std::nullopt;
  return value;
}

bool same(const Expr& left, const Expr& right) {
  if (left == right) return true;
  if (!left || !right) return false;
  return left->kind == right->kind && left->size == right->size && left->type == right->type &&
         left->op == right->op && left->query == right->query && left->id == right->id &&
         left->part == right->part && left->constant == right->constant && left->input == right->input &&
         left->builtin == right->builtin && left->unbounded == right->unbounded &&
         std::equal(left->operands.begin(), left->operands.end(), right->operands.begin(),
                    right->operands.end(), same);
}

bool converts_exactly(DType from, DType to) {
  if (from == to || from == DType::Bool) return true;
  if (to == DType::Bool || (abi::is_float(from) && !abi::is_float(to))) return false;
  if (abi::is_signed(from) && abi::is_unsigned(to)) return false;
  return abi::size_of(from) < abi::size_of(to);
}

const Expr& before_widening(const Expr& expr) {
  const bool widens =
      expr->kind == Kind::Cast && converts_exactly(element_of(expr->operands[0]), element_of(expr));
  return widens ? expr->operands[0] : expr;
}

abi::Formula to_formula(const Expr& uniform) {
  using abi::Formula;
  expect(uniform->uniform, "the host cannot evaluate a value that varies");
  if (uniform->kind == Kind::Host) return to_formula(uniform->operands[0]);
  Formula formula;
  formula.type = element_of(uniform);
  formula.constant = uniform->constant;
  formula.input = uniform->input;
  formula.op = uniform->op;
  for (const Expr& operand : uniform->operands) formula.operands.push_back(to_formula(operand));
  switch (uniform->kind) {
    case Kind::Constant: formula.kind = Formula::Kind::Constant; break;
    case Kind::Input: formula.kind = Formula::Kind::Input; break;
    case Kind::Operation: formula.kind = Formula::Kind::Operation; break;
    case Kind::Select: formula.kind = Formula::Kind::Select; break;
    case Kind::Cast: formula.kind = Formula::Kind::Cast; break;
    default: formula.kind = Formula::Kind::Math; formula.function = uniform->builtin->spelling;
  }
  return formula;
}

Expr from_formula(const abi::Formula& formula, const std::function<Expr(const abi::Input&)>& leaf) {
  using abi::Formula;
  std::vector<Expr> operands;
  operands.reserve(formula.operands.size());
  for (const Formula& operand : formula.operands) operands.push_back(from_formula(operand, leaf));
  switch (formula.kind) {
    case Formula::Kind::Constant: return constant(formula.constant);
    case Formula::Kind::Input: return leaf(formula.input);
    case Formula::Kind::Operation:
      return operands.size() == 1 ? unary(formula.op, operands[0])
                                  : binary(formula.op, operands[0], operands[1]);
    case Formula::Kind::Select: return select(operands[0], operands[1], operands[2]);
    case Formula::Kind::Cast: return cast(formula.type, operands[0]);
    default: return call(formula.function, std::move(operands));
  }
}

}  // namespace pyker::ir
