#include "array/scalar_reads.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include "array/assign.h"
#include "array/host_cache.h"
#include "array/interpreter.h"
#include "array/lazy_graph.h"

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
      "numpy.isfinite",   "numpy.bitwise_xor", "numpy.logical_xor",   "numpy.left_shift",
      "numpy.right_shift"};
  using Kind = frontend::FusedStep::Kind;
  if (abi::is_complex(step.dtype) || step.dtype == DType::Float16 || step.kind == Kind::Gather) return false;
  if (step.kind == Kind::Cast)
    return !abi::is_integer(step.dtype) || !abi::is_float(program.steps[step.operands[0]].dtype);
  return step.kind != Kind::Call || kExact.contains(step.function);
}

/// The array itself; or, for a lazy copy of one element, that element.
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

enum class Waiting : std::uint8_t { Allowed, Forbidden };

std::optional<abi::Scalar> evaluate_scalar(const Expression& expression, DType dtype, Waiting waiting);

/// The value of a lazy array of one element, which from then on is defined as that number. So it needs no
/// memory, and a kernel takes it as an argument.
std::optional<abi::Scalar> fold_to_constant(const StoragePtr& storage, Waiting waiting) {
  Node* lazy = node_of(storage);
  if (lazy == nullptr || lazy->layout.size() != 1) return std::nullopt;
  const std::shared_ptr<Node> node = lazy->shared_from_this();
  const std::optional<abi::Scalar> value = evaluate_scalar(node->expression, node->layout.dtype, waiting);
  if (!value || node_of(storage) != node.get()) return value;
  Operand number = Operand::number(*value);
  number.is_data = true;
  node->redefine({.dtype = value->type(),
                  .operands = {number},
                  .shape = node->layout.shape,
                  .settings = node->expression.settings});
  return value;
}

/// The caller holds an Evaluation.
std::optional<abi::Scalar> evaluate_scalar(const Expression& expression, DType dtype, Waiting waiting) {
  if (may_use_numpy(expression.settings.device()) || expression.settings.fastmath != frontend::FastMath{})
    return std::nullopt;
  const Shape shape = expression.shape;
  Program program = fuse(expression, dtype);
  if (!std::ranges::all_of(program.steps,
                           [&](const auto& step) { return is_same_everywhere(step, program); }))
    return std::nullopt;
  SmallVector<std::int64_t, 8> elements(program.inputs.size());
  SmallVector<std::byte*, 8> memory;
  for (Operand& input : program.inputs) {
    auto* element = memory.emplace_back(reinterpret_cast<std::byte*>(&elements[memory.size()]));
    if (!input.storage) continue;
    const Array source{input.storage, input.layout};
    input.layout.offset = 0;
    if (waiting == Waiting::Allowed) {
      read(source, {element, input.layout});
    } else if (const Node* node = node_of(source.storage)) {
      const std::optional<abi::Scalar> value =
          node->layout.dtype == input.layout.dtype ? fold_to_constant(source.storage, waiting) : std::nullopt;
      if (!value) return std::nullopt;
      value->store(element);
    } else if (const std::byte* cached = find_cached(source)) {
      copy_element(input.layout.dtype, cached, element);
    } else {
      return std::nullopt;
    }
  }
  // The next read of what it has fused must not go as deep.
  if (waiting == Waiting::Allowed) program.note_use();
  return interpret_scalar(program, shape, memory);
}

void read_stored(const Array& array, const runtime::HostArray& target) {
  array.storage->materialise();
  const bool matches = target.layout.dtype == array.layout.dtype && target.layout.shape == array.layout.shape;
  matches&& suits_host_cache(array) ? read_through_cache(array, target) : array.copy_to(target);
}

}  // namespace

void read(const Array& array, const runtime::HostArray& target) {
  const Node* node = node_of(array.storage);
  if (node == nullptr || node->layout.size() != 1 || array.layout.size() != 1 ||
      node->layout.dtype != array.layout.dtype)
    return read_stored(array, target);
  // Another thread must not write to the array that a lazy element is being read from.
  const Evaluation evaluation;
  if (const std::optional<abi::Scalar> value = fold_to_constant(array.storage, Waiting::Allowed)) {
    std::int64_t bytes = 0;
    value->store(&bytes);
    runtime::copy_elements({reinterpret_cast<std::byte*>(&bytes), array.layout}, target);
    return;
  }
  read_stored(readable(array), target);
}

bool assign_known_element(const Array& target, const Expression& expression) {
  if (target.layout.size() != 1 || &target.storage->device() != &expression.settings.device() ||
      find_cached(target) == nullptr)
    return false;
  const Evaluation evaluation;
  const DType dtype = target.layout.dtype;
  const std::optional<abi::Scalar> value = evaluate_scalar(expression, dtype, Waiting::Forbidden);
  const std::byte* old = find_cached(target);
  if (!value || old == nullptr) return false;
  std::int64_t bytes = 0;
  value->store(&bytes);
  if (std::memcmp(old, &bytes, abi::size_of(dtype)) == 0) return true;
  for (const StoragePtr& reader : held_readers(*target.storage)) fold_to_constant(reader, Waiting::Forbidden);
  const std::uint64_t writes = target.storage->write_count();
  assign(target, {.dtype = dtype,
                  .operands = {Operand::number(*value)},
                  .shape = target.layout.shape,
                  .settings = expression.settings});
  write_through_cache(target, reinterpret_cast<std::byte*>(&bytes), writes);
  return true;
}

}  // namespace pyker::array
