#include "abi/formula.h"

#include <bit>
#include <cmath>

#include "abi/builtins.h"

namespace pyker::abi {
namespace {

Scalar read_array_input(const Input& input, const LaunchFacts& facts) {
  const ArgumentFacts& array = facts.arguments[input.argument];
  const Layout& layout = *array.layout;
  switch (input.kind) {
    case Input::Kind::Shape: return Scalar::integer(layout.shape[input.axis]);
    case Input::Kind::Stride: return Scalar::integer(layout.strides[input.axis] / size_of(layout.dtype));
    case Input::Kind::Offset: return Scalar::integer(layout.offset / size_of(layout.dtype));
    case Input::Kind::Size: return Scalar::integer(layout.size());
    case Input::Kind::Span: return Scalar::integer(layout.extent().length() / size_of(layout.dtype));
    default: {
      const ArgumentFacts& other = facts.arguments[input.axis];
      return Scalar::boolean(array.buffer == other.buffer &&
                             layout.extent().overlaps(other.layout->extent()));
    }
  }
}

Scalar read_input(const Input& input, const LaunchFacts& facts) {
  switch (input.kind) {
    case Input::Kind::Scalar: return facts.arguments[input.argument].scalar;
    case Input::Kind::GlobalSize: return Scalar::integer(facts.global_size[input.axis]);
    case Input::Kind::GlobalOffset: return Scalar::integer(facts.global_offset[input.axis]);
    case Input::Kind::LocalSize: return Scalar::integer(facts.local_size[input.axis]);
    case Input::Kind::GroupCount:
      return Scalar::integer(facts.global_size[input.axis] / facts.local_size[input.axis]);
    case Input::Kind::ComputeUnits: return Scalar::integer(facts.compute_units);
    case Input::Kind::MaxGroupSize: return Scalar::integer(facts.max_group_size);
    default: return read_array_input(input, facts);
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

}  // namespace

Scalar evaluate(const Formula& formula, const LaunchFacts& facts) {
  const auto operand = [&](std::size_t index) { return evaluate(formula.operands[index], facts); };
  switch (formula.kind) {
    case Formula::Kind::Constant: return formula.constant;
    case Formula::Kind::Input: return read_input(formula.input, facts);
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

}  // namespace pyker::abi
