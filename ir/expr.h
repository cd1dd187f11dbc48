// Expressions: immutable, typed trees that may share nodes. They take their source position from the
// statement that holds them.
//
// The rules:
// - An expression has no effects and cannot fail. Whatever can raise is a Check statement before it.
// - Operations mean what abi/scalar.h says: integers wrap, `//` rounds down, long shifts empty the value.
//   Operands have one type; there are no implicit conversions.
// - The exception is an `unbounded` node, which stands for Python's exact result until check_overflow.
// - Select, And and Or evaluate only the operands that they need, so they may guard a Load.
// - The factories fold constants, and throw InternalError for an ill-typed node.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abi/builtins.h"
#include "abi/formula.h"

namespace pyker::ir {

using abi::Builtin;
using abi::DType;
using abi::Op;

struct Type {
  Type(DType element = DType::Int64, int lanes = 1) : element(element), lanes(lanes) {}

  DType element;
  int lanes;

  bool operator==(const Type&) const = default;
};

/// What a work-item can ask about its place in the launch. Sizes and offsets are inputs instead.
enum class Query : std::uint8_t { GlobalId, LocalId, GroupId, Dimensions };

/// What links scalars and vectors. A mask is a vector of bools.
enum class LaneOp : std::uint8_t {
  Splat,    // The operand in each lane.
  Ramp,     // 0, 1, 2 and so on.
  Any,      // Whether the mask has a true lane.
  First,    // The int32 number of the mask's first true lane.
  Extract,  // The first operand's lane with the second's number.
  Pack,     // An operand for each lane.
};

struct Node;
using Expr = std::shared_ptr<const Node>;

struct Node {
  enum class Kind : std::uint8_t {
    Constant,  // `constant`
    Variable,  // The module's variable `id`.
    Input,     // `input`, which the host supplies.
    WorkItem,  // `query` along the axis `id`
    // An element of the module's buffer `id`. The operands are pairs of an index and a stride, and the sum
    // of their products counts from the array's first element. No partial sum leaves the array.
    // Of a complex element, it is one `part`. With several lanes, the operands are such a sum and a mask,
    // outside which nothing is touched; if the sum is a scalar, the lanes are neighbours from there on.
    Load,
    Operation,  // `op`
    Select,     // The second operand if the first is true, else the third.
    Cast,       // As abi::Scalar::cast converts.
    Call,       // `builtin`
    Host,       // Its operand, which is uniform, computed by the host and passed as an argument.
    Lanes,      // The LaneOp `id`.
  };

  Kind kind = Kind::Constant;
  Type type;
  Op op = Op::Add;
  Query query = Query::GlobalId;
  /// The operands are known to be such that C's own operator or cast gives the same result.
  bool plain = false;
  /// An operation on Python ints, or a cast of one between int64 and uint64.
  bool unbounded = false;
  /// The value is the same for all work-items of a launch, and the host can evaluate it.
  bool uniform = false;
  /// The number of nodes if none were shared, which saturates, and the height of the tree.
  int size = 1;
  int depth = 1;
  int id = 0;
  /// 0 for the real part, and 1 for the imaginary one.
  int part = 0;
  abi::Scalar constant;
  abi::Input input;
  const Builtin* builtin = nullptr;
  /// What the user calls a uniform value, if anything. It has no meaning.
  std::string name;
  std::vector<Expr> operands;
};

Expr constant(abi::Scalar value);
Expr integer(std::int64_t value, DType type = DType::Int64);
Expr real(double value, DType type);
Expr boolean(bool value);
Expr variable(int id, Type type);
Expr input(abi::Input input, DType type = DType::Int64);
Expr work_item(Query query, int axis);
Expr load(int buffer, Type type, std::vector<Expr> indices_and_strides, int part = 0);
Expr unary(Op op, Expr operand);
Expr binary(Op op, Expr left, Expr right);
/// An operation on operands for which C's operator is right: see Node::plain.
Expr plain_binary(Op op, Expr left, Expr right);
Expr select(Expr condition, Expr if_true, Expr if_false);
Expr cast(DType element, Expr operand);
Expr call(const Builtin& builtin, std::vector<Expr> arguments);
/// The row of abi/builtins.cpp. Throws InternalError if there is none.
const Builtin& builtin(std::string_view spelling);
Expr call(std::string_view spelling, std::vector<Expr> arguments);
Expr on_host(Expr uniform);

/// Python's `op` on ints that are all held in int64, or all in uint64.
Expr unbounded(Op op, std::vector<Expr> operands);
/// A Python int as an int64 or a uint64.
Expr unbounded_cast(DType element, Expr operand);
/// As `with_operands`, but the result wraps even if `expr` is unbounded.
Expr as_bounded(const Expr& expr, std::vector<Expr> operands);

Expr masked_load(int buffer, Type type, Expr address, Expr mask, int part);
/// All the lanes from `address` on, where the memory is aligned for the whole vector. The node is `plain`.
Expr aligned_load(int buffer, Type type, Expr address);
Expr splat(Expr scalar, int lanes);
Expr pack_lanes(std::vector<Expr> scalars);
Expr ramp(Type type);
Expr any_lane(Expr mask);
Expr first_lane(Expr mask);
Expr extract_lane(Expr vector, Expr lane);

/// The product of two int64 that are not negative, or abi::kSizeLimit if that is less.
Expr bounded_product(const Expr& left, const Expr& right);

/// The sum of a load's indices times their strides.
Expr address_of(const Expr& load);
Expr as_plain(const Expr& expr);
Expr named(const Expr& expr, std::string name);
/// The same kind of node over other operands, folded again.
Expr with_operands(const Expr& expr, std::vector<Expr> operands);

inline DType element_of(const Expr& expr) { return expr->type.element; }
inline bool is_constant(const Expr& expr) { return expr->kind == Node::Kind::Constant; }
/// Whether the expression is a call of a built-in that has the trait.
inline bool calls(const Expr& expr, abi::Trait trait) {
  return expr->kind == Node::Kind::Call && expr->builtin->has(trait);
}
inline bool is_operation(const Expr& expr, Op op) {
  return expr->kind == Node::Kind::Operation && expr->op == op;
}
inline bool is_operation(const Expr& expr, std::initializer_list<Op> ops) {
  return expr->kind == Node::Kind::Operation && std::ranges::count(ops, expr->op) > 0;
}
inline bool is_true(const Expr& expr) { return is_constant(expr) && expr->constant.is_true(); }
inline bool is_false(const Expr& expr) { return is_constant(expr) && !expr->constant.is_true(); }
/// The value of an integer constant that fits in an int64.
std::optional<std::int64_t> integer_value(const Expr& expr);

/// Equal in structure. Two nulls are equal.
bool same(const Expr& left, const Expr& right);

/// Whether every value of `from` is also a value of `to`.
bool converts_exactly(DType from, DType to);

/// The operand of a cast that keeps every value; any other expression itself.
const Expr& before_widening(const Expr& expr);

/// The formula for a uniform expression.
abi::Formula to_formula(const Expr& uniform);
/// The other way, with what `leaf` gives for each input.
Expr from_formula(const abi::Formula& formula, const std::function<Expr(const abi::Input&)>& leaf);

}  // namespace pyker::ir
