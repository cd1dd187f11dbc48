#include "array/scalar_reads.h"

#include <algorithm>
#include <set>

#include "array/host_evaluator.h"
#include "array/interpreter.h"
#include "array/lazy_graph.h"
#include "array/store.h"

namespace pyker::array {
namespace {

bool is_same_everywhere(const frontend::FusedStep& step, const Program& program) {
  static const std::set<std::string_view> kExact{
      "numpy.add",        "numpy.subtract",    "numpy.multiply",      "numpy.divide",
      "numpy.negative",   "numpy.positive",    "numpy.absolute",      "numpy.square",
      "numpy.sqrt",       "numpy.equal",       "numpy.not_equal",     "numpy.less",
      "numpy.less_equal", "numpy.greater",     "numpy.greater_equal", "numpy.logical_and",
      "numpy.logical_or", "numpy.logical_not", "numpy.bitwise_and",   "numpy.bitwise_or",
      "numpy.invert",     "numpy.where",       "numpy.isnan",         "numpy.isinf",
      "numpy.isfinite"};
  using Kind = frontend::FusedStep::Kind;
  if (abi::is_complex(step.dtype) || step.kind == Kind::Gather) return false;
  if (step.kind == Kind::Cast)
    return !abi::is_integer(step.dtype) || !abi::is_float(program.steps[step.operands[0]].dtype);
  return step.kind != Kind::Call || kExact.contains(step.function);
}

Array on_host(DType dtype, const Shape& shape) {
  return Array::allocate(runtime::host_device(), dtype, shape);
}

}  // namespace

Array readable(const Array& array) {
  const Node* node = node_of(array.storage);
  if (node == nullptr || !node->is_copy() || node->layout.size() != 1 || array.layout.size() != 1)
    return array;
  const Operand& source = node->expression.operands.front();
  const DType dtype = array.layout.dtype;
  if (source.kind != Operand::Kind::View || source.layout.dtype != dtype || node->layout.dtype != dtype)
    return array;
  Array element{source.storage, array.layout};
  element.layout.offset = source.layout.offset;
  return readable(element);
}

void evaluate_scalar_on_host(const Array& array) {
  const Node* node = node_of(array.storage);
  if (node == nullptr || node->layout.size() != 1 || readable(array).storage != array.storage) return;
  if (may_use_numpy(node->expression.settings.device())) return;
  const Evaluation evaluation;
  if (node_of(array.storage) != node || node->expression.settings.fastmath != frontend::FastMath{}) return;
  Program program = fuse(node->expression, node->layout.dtype);
  if (!std::ranges::all_of(program.steps,
                           [&](const auto& step) { return is_same_everywhere(step, program); }))
    return;
  program.note_use();
  for (Operand& input : program.inputs) {
    if (!input.storage) continue;
    const Array source{input.storage, input.layout};
    const Array copy = on_host(input.layout.dtype, input.layout.shape);
    evaluate_scalar_on_host(source);
    readable(source).copy_to(copy.on_host());
    input = Operand::of(copy);
  }
  const Array value = on_host(node->layout.dtype, node->layout.shape);
  evaluate_on_host(program, value);
  const Array result = allocate(node->expression.settings.devices, node->layout);
  result.copy_from(value.on_host());
  array.storage->fulfil(*result.storage);
}

}  // namespace pyker::array
