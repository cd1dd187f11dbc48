#include "ir/reductions.h"

#include <algorithm>
#include <limits>

#include "ir/analysis/ranges/linear.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Reduction::Kind;

Expr element_of_table(const Module& module, int argument, int row, const Expr& column) {
  const auto buffer = std::ranges::find(module.buffers, argument, &Buffer::argument) - module.buffers.begin();
  const auto stride = [&](int axis) { return input({abi::Input::Kind::Stride, argument, axis}); };
  return load(static_cast<int>(buffer), DType::Int64, {integer(row), stride(0), column, stride(1)});
}

Expr second_wins(const Reduction& choice, const std::vector<Expr>& first, const std::vector<Expr>& second) {
  const Expr has_second = binary(Op::NotEqual, second[0], integer(Reduction::kNoRank));
  const Expr lacks_first = binary(Op::Equal, first[0], integer(Reduction::kNoRank));
  const Expr is_better = binary(choice.op == AtomicOp::Min ? Op::Less : Op::Greater, second[1], first[1]);
  const Expr wins_tie =
      binary(Op::And, binary(Op::Equal, second[1], first[1]), binary(Op::Greater, second[0], first[0]));
  return binary(Op::And, has_second, binary(Op::Or, lacks_first, binary(Op::Or, is_better, wins_tie)));
}

std::vector<Expr> wide_sum(const std::vector<Expr>& first, const std::vector<Expr>& second) {
  const Expr low = binary(Op::Add, first[0], second[0]);
  // By bits, since a comparison's mask has another width in SIMD lanes.
  const Expr carries =
      binary(Op::BitOr, binary(Op::BitAnd, first[0], second[0]),
             binary(Op::BitAnd, binary(Op::BitOr, first[0], second[0]), unary(Op::Invert, low)));
  const Expr carry = cast(DType::Int64, plain_binary(Op::ShiftRight, carries, integer(63, DType::UInt64)));
  return {low, plain_binary(Op::Add, plain_binary(Op::Add, first[1], second[1]), carry)};
}

std::vector<Expr> complex_product(const std::vector<Expr>& first, const std::vector<Expr>& second) {
  const auto product = [&](int one, int other) { return binary(Op::Multiply, first[one], second[other]); };
  return {binary(Op::Subtract, product(0, 0), product(1, 1)), binary(Op::Add, product(0, 1), product(1, 0))};
}

}  // namespace

Expr identity_of(AtomicOp op, DType type) {
  const bool is_least = op == AtomicOp::Min || op == AtomicOp::Minimum;
  const bool is_greatest = op == AtomicOp::Max || op == AtomicOp::Maximum;
  if (abi::is_float(type)) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return real(is_least                   ? kInfinity
                : is_greatest              ? -kInfinity
                : op == AtomicOp::Multiply ? 1.0
                                           : -0.0,
                type);
  }
  if (type == DType::Bool) return boolean(is_least || op == AtomicOp::And || op == AtomicOp::Multiply);
  if (is_least || is_greatest)
    return integer(static_cast<std::int64_t>(is_least ? Interval::of(type).high : Interval::of(type).low),
                   type);
  return integer(op == AtomicOp::And ? -1 : op == AtomicOp::Multiply ? 1 : 0, type);
}

Expr combined(AtomicOp op, const Expr& first, const Expr& second) {
  const DType type = element_of(first);
  if (type == DType::Bool && op != AtomicOp::Xor)
    return binary(is_true(identity_of(op, type)) ? Op::BitAnd : Op::BitOr, first, second);
  switch (op) {
    case AtomicOp::Add: return binary(Op::Add, first, second);
    case AtomicOp::Multiply: return binary(Op::Multiply, first, second);
    case AtomicOp::And: return binary(Op::BitAnd, first, second);
    case AtomicOp::Or: return binary(Op::BitOr, first, second);
    case AtomicOp::Xor: return binary(Op::BitXor, first, second);
    default: break;
  }
  Expr extreme = binary(op == AtomicOp::Min || op == AtomicOp::Minimum ? Op::Min : Op::Max, first, second);
  if (op == AtomicOp::Min || op == AtomicOp::Max || !abi::is_float(type)) return extreme;
  return select(call("isnan", {second}), second, extreme);
}

std::vector<Expr> identity_of(const Reduction& reduction) {
  std::vector<Expr> values =
      transformed(reduction.types, [&](const DType type) { return cast(type, integer(0)); });
  values[0] = reduction.kind == Kind::Choice ? integer(Reduction::kNoRank)
                                             : identity_of(reduction.op, reduction.types[0]);
  return values;
}

std::vector<Expr> combined(const Reduction& reduction, const std::vector<Expr>& first,
                           const std::vector<Expr>& second) {
  if (first.size() == 1) return {combined(reduction.op, first[0], second[0])};
  if (reduction.kind == Kind::Fold) return wide_sum(first, second);
  if (reduction.kind == Kind::ComplexProduct) return complex_product(first, second);
  const Expr takes_second = second_wins(reduction, first, second);
  std::vector<Expr> values;
  values.reserve(first.size());
  for (std::size_t index = 0; index < first.size(); ++index)
    values.push_back(select(takes_second, second[index], first[index]));
  return values;
}

Expr to_word(const Expr& number) {
  const DType type = element_of(number);
  if (type == DType::Float64) return call("as_long", {number});
  return cast(DType::Int64, abi::is_float(type) ? call("as_int", {cast(DType::Float32, number)}) : number);
}

Expr from_word(const Expr& word, DType type) {
  if (type == DType::Float64) return call("as_double", {word});
  return cast(type, abi::is_float(type) ? call("as_float", {cast(DType::Int32, word)}) : word);
}

int rows_of_partials(const Module& module) {
  std::size_t rows = 1;
  for (const Reduction& reduction : module.reductions) rows += reduction.types.size();
  return static_cast<int>(rows);
}

Expr partial_result(const Module& module, int row, const Expr& part) {
  return element_of_table(module, module.partials, row, part);
}

Module combining_kernel(const std::vector<Reduction>& reductions) {
  Module module{.name = "combine_parts", .reductions = reductions, .is_loop = true};
  module.add_array("parts", DType::Int64, 2);
  module.partials = module.buffers[module.add_array("totals", DType::Int64, 2)].argument;
  Builder code(module);
  const Expr part = code.let("part", work_item(Query::GlobalId, 0));
  code.branch(binary(Op::Less, part, element_of_table(module, 0, 0, integer(0))), code.capture([&] {
    int row = 1;
    for (int id = 0; id < std::ssize(reductions); ++id) {
      std::vector<Expr> values;
      for (const DType type : reductions[id].types)
        values.push_back(from_word(element_of_table(module, 0, row++, part), type));
      code.add(Stmt::Kind::Contribute, std::move(values), id);
    }
  }));
  module.body = code.finish();
  return module;
}

}  // namespace pyker::ir
