#include "abi/formula.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "abi/builtins.h"

namespace pyker::abi {
namespace {

Scalar evaluate_any(const Formula& formula, const LaunchFacts& facts);

std::int64_t read_array_input(const Input& input, const LaunchFacts& facts) {
  const ArgumentFacts& array = facts.arguments[input.argument];
  const Layout& layout = *array.layout;
  const auto in_elements = [&](std::int64_t bytes) {
    return bytes >> std::countr_zero(static_cast<unsigned>(size_of(layout.dtype)));
  };
  switch (input.kind) {
    case Input::Kind::Shape: return layout.shape[input.axis];
    case Input::Kind::Stride: return in_elements(layout.strides[input.axis]);
    case Input::Kind::Offset: return in_elements(layout.offset);
    case Input::Kind::Size: return layout.size();
    case Input::Kind::Span: return in_elements(layout.extent().length());
    default: {
      const ArgumentFacts& other = facts.arguments[input.axis];
      return array.buffer == other.buffer && layout.extent().overlaps(other.layout->extent()) ? 1 : 0;
    }
  }
}

/// Of an integer or a bool.
std::int64_t read_input(const Input& input, const LaunchFacts& facts) {
  switch (input.kind) {
    case Input::Kind::Scalar: return facts.arguments[input.argument].scalar.as_integer();
    case Input::Kind::GlobalSize: return facts.global_size[input.axis];
    case Input::Kind::GlobalOffset: return facts.global_offset[input.axis];
    case Input::Kind::LocalSize: return facts.local_size[input.axis];
    case Input::Kind::GroupCount: return facts.global_size[input.axis] / facts.local_size[input.axis];
    case Input::Kind::ComputeUnits: return facts.compute_units;
    case Input::Kind::MaxGroupSize: return facts.max_group_size;
    default: return read_array_input(input, facts);
  }
}

/// Most formulas are sizes, and each launch evaluates dozens, so int64 arithmetic has a way of its own.
std::int64_t evaluate_integer(const Formula& formula, const LaunchFacts& facts) {
  if (formula.kind == Formula::Kind::Constant) return formula.constant.as_integer();
  if (formula.kind == Formula::Kind::Input) return read_input(formula.input, facts);
  const auto& operands = formula.operands;
  if (formula.kind == Formula::Kind::Select)
    return evaluate_integer(operands[evaluate_integer(operands[0], facts) != 0 ? 1 : 2], facts);
  if (formula.kind != Formula::Kind::Operation || is_unary(formula.op) || operands[0].type != DType::Int64)
    return evaluate_any(formula, facts).as_integer();
  const std::int64_t left = evaluate_integer(operands[0], facts);
  const std::int64_t right = evaluate_integer(operands[1], facts);
  const auto bits = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
  switch (formula.op) {
    case Op::Add: return static_cast<std::int64_t>(bits(left) + bits(right));
    case Op::Subtract: return static_cast<std::int64_t>(bits(left) - bits(right));
    case Op::Multiply: return static_cast<std::int64_t>(bits(left) * bits(right));
    case Op::Min: return std::min(left, right);
    case Op::Max: return std::max(left, right);
    case Op::Less: return left < right ? 1 : 0;
    case Op::FloorDivide:
      if (left >= 0 && right > 0) return left / right;
      [[fallthrough]];
    default: return apply(formula.op, Scalar::integer(left), Scalar::integer(right)).as_integer();
  }
}

double true_divide(Scalar dividend, Scalar divisor) {
  __extension__ using Wide = unsigned __int128;
  const auto size_of = [](Scalar value) {
    const auto bits = static_cast<std::uint64_t>(value.as_integer());
    return value.as_real() < 0 ? 0 - bits : bits;
  };
  const double estimate = dividend.as_real() / divisor.as_real();
  if (size_of(dividend) == 0 || size_of(divisor) == 0) return estimate;
  const int shift = 64 + std::countl_zero(size_of(dividend));
  const Wide scaled = Wide{size_of(dividend)} << shift;
  // The lowest bit stands for the remainder, so that the conversion breaks ties rightly.
  const Wide quotient = scaled / size_of(divisor) | (scaled % size_of(divisor) != 0 ? 1 : 0);
  return std::copysign(std::ldexp(static_cast<double>(quotient), -shift), estimate);
}

Scalar evaluate_any(const Formula& formula, const LaunchFacts& facts) {
  const auto operand = [&](std::size_t index) { return evaluate(formula.operands[index], facts); };
  switch (formula.kind) {
    case Formula::Kind::Constant: return formula.constant;
    case Formula::Kind::Input: return facts.arguments[formula.input.argument].scalar;
    case Formula::Kind::Operation:
      return is_unary(formula.op) ? apply(formula.op, operand(0)) : apply(formula.op, operand(0), operand(1));
    case Formula::Kind::Select: return operand(operand(0).is_true() ? 1 : 2);
    case Formula::Kind::Cast: return operand(0).cast(formula.type);
    case Formula::Kind::Math: {
      if (formula.function == kTrueDivide && formula.operands.size() == 2 &&
          is_integer(formula.operands[0].type))
        return Scalar::real(true_divide(operand(0), operand(1))).cast(formula.type);
      const double second = formula.operands.size() > 1 ? operand(1).as_real() : 0;
      const double result = find_builtin(formula.function)->evaluate(operand(0).as_real(), second, 0);
      return Scalar::real(result).cast(formula.type);
    }
  }
  return {};
}

}  // namespace

Scalar evaluate(const Formula& formula, const LaunchFacts& facts) {
  if (formula.type != DType::Int64 && formula.type != DType::Bool) return evaluate_any(formula, facts);
  return Scalar::integer(evaluate_integer(formula, facts), formula.type);
}

}  // namespace pyker::abi
