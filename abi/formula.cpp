#include "abi/formula.h"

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
    case Input::Kind::Span: {
      const ByteRange extent = layout.extent();
      return Scalar::integer((extent.end - extent.begin) / size_of(layout.dtype));
    }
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
      const double second = formula.operands.size() > 1 ? operand(1).as_real() : 0;
      const double result = math_function_named(formula.function)(operand(0).as_real(), second);
      return Scalar::real(result).cast(formula.type);
    }
  }
  return {};
}

}  // namespace pyker::abi
