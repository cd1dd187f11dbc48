#include "array/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "array/host_evaluator.h"
#include "array/interpreter.h"
#include "array/lazy_graph.h"
#include "array/materialise.h"
#include "runtime/embedder.h"
#include "runtime/fallback.h"
#include "runtime/host_array.h"

namespace pyker::array {
namespace {

/// The axis along which a view's elements lie closest; -1 if it shows only one.
int fastest_axis(const Layout& layout) {
  int fastest = -1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t step = std::abs(layout.strides[axis]);
    if (step != 0 && (fastest < 0 || step < std::abs(layout.strides[fastest]))) fastest = axis;
  }
  return fastest;
}

struct Transposition {
  /// Some input lies along this axis, rather than the last; -1 if none does.
  int axis = -1;
  /// No input lies along the last.
  bool is_whole = true;
};

Transposition find_transposition(const Program& program, const Shape& shape) {
  constexpr std::int64_t kShortestSide = 32;
  constexpr std::int64_t kLeastArea = 1 << 14;
  const int last = static_cast<int>(shape.size()) - 1;
  Transposition found;
  for (const Operand& input : program.inputs) {
    if (input.kind != Operand::Kind::View || input.layout.strides[last] == 0) continue;
    const int axis = fastest_axis(input.layout);
    if (axis == last) {
      const auto is_broadcast = std::ranges::count(input.layout.strides, 0) > 0;
      found.is_whole = found.is_whole && is_broadcast;
    } else if (std::min(shape[axis], shape[last]) >= kShortestSide && input.layout.size() >= kLeastArea) {
      found.axis = axis;
    }
  }
  return found;
}

enum class Into : std::uint8_t { NewMemory, UsersArray };

void materialise_inputs(const Program& program) {
  SmallVector<StoragePtr, 4> lazy;
  for (const Operand& input : program.inputs) {
    if (node_of(input.storage) != nullptr) lazy.push_back(input.storage);
  }
  materialise(lazy);
}

/// Returns false if only the host can do it. The axes of the program and the `outs` change together.
bool store_by_kernel(Program& program, std::span<Array> outs, Into into, const Settings& settings) {
  if (!settings.device().runs_compiled_code) {
    note_device(settings.device());
    return false;
  }
  Layouts layouts;
  for (Array& out : outs) layouts.push_back(&out.layout);
  const Loops loops = arrange(program, layouts, has_wide_groups(settings.device()));
  // Half an assignment would leave neither the old values nor the new.
  std::optional<runtime::UninterruptedLaunches> uninterrupted;
  if (into == Into::UsersArray) uninterrupted.emplace();
  return launch(program, outs.front().layout.shape, loops, outs, settings);
}

void store(Program&& program, const Array& target, Into into, const Settings& settings) {
  if (target.layout.size() == 0) return;
  materialise_inputs(program);
  if (suits_interpreter(settings, target.layout.shape) && interpret(program, target))
    return note_device(settings.device());
  Array out = target;
  if (store_by_kernel(program, {&out, 1}, into, settings)) return;
  out.storage->prepare_for_write();
  evaluate_on_host(program, out);
}

bool reads_elsewhere_in(const Program& program, const Array& target) {
  return std::ranges::any_of(program.inputs,
                             [&](const Operand& input) { return array::reads_elsewhere_in(input, target); });
}

bool is_all_of_storage(const Array& array) {
  return array.layout.offset == 0 && runtime::is_dense(array.layout) &&
         array.layout.size() * abi::size_of(array.layout.dtype) == array.storage->bytes();
}

Array compute(Program&& program, const Layout& layout, Settings settings) {
  Array result = allocate(settings.devices, layout);
  settings.devices.erase(settings.devices.begin(),
                         std::ranges::find(settings.devices, &result.storage->device()));
  store(std::move(program), result, Into::NewMemory, settings);
  return result;
}

/// The lazy array that the expression stores as it is, if a view of the target can stand for it afterwards.
Node* value_assigned(const Array& target, const Expression& expression) {
  const Operand& source = expression.operands.front();
  Node* node = node_of(source.storage);
  if (node == nullptr || !expression.function.empty() || source.kind != Operand::Kind::View ||
      source.taken_as != target.layout.dtype || node->layout.dtype != target.layout.dtype ||
      !runtime::same_elements(source.layout, node->layout))
    return nullptr;
  const bool is_distinct = runtime::packed_layout(target.layout).extent().end == source.storage->bytes() &&
                           !runtime::may_overlap_itself(target.layout);
  return is_distinct ? node : nullptr;
}

/// In `a[1:] = a[1:] * 2`, the program still holds the right side, whose operand is about to change. Rather
/// than be materialised first, it becomes a lazy copy of the elements that it was stored in.
class AssignedValue {
 public:
  AssignedValue(Node& node, const Array& target)
      : storage_(node.owner.lock()), target_(target), writes_(target.storage->write_count()) {
    node.is_being_assigned = true;
  }
  AssignedValue(const AssignedValue&) = delete;
  AssignedValue& operator=(const AssignedValue&) = delete;

  /// An exception may have come before the write, or after it.
  ~AssignedValue() {
    Node* node = node_of(storage_);
    if (node == nullptr) return;
    node->is_being_assigned = false;
    if (target_.storage->write_count() == writes_) return;
    node->redefine(Expression::copy_of(target_, node->expression.settings));
    target_.storage->add_reader(node->shared_from_this());
  }

 private:
  StoragePtr storage_;
  const Array& target_;
  std::uint64_t writes_;
};

}  // namespace

std::optional<Array> try_allocate(const runtime::Device& device, const Layout& layout) {
  try {
    return allocate({&device}, layout);
  } catch (const runtime::OutOfMemory&) {
    return std::nullopt;
  }
}

Array allocate(const runtime::DeviceList& devices, const Layout& layout) {
  return runtime::on_first_able(devices, "an array", [&](const runtime::Device& device) {
    return Array{std::make_shared<runtime::Storage>(device, layout.extent().end), layout};
  });
}

Loops arrange(Program& program, const Layouts& outs, bool may_tile) {
  constexpr std::int64_t kSide = 32;
  const Layout& out = *outs.front();
  const Layouts layouts = program.layouts(outs);
  runtime::merge_axes(layouts, std::array{runtime::memory_order(std::array{&out}, out.rank())});
  const Transposition across = out.rank() > 1 ? find_transposition(program, out.shape) : Transposition{};
  if (across.axis >= 0) {
    for (Layout* layout : layouts) runtime::move_axis(*layout, across.axis, out.rank() - 2);
  }
  // Left to itself, a GPU's work-item takes a run along the last axis but one, which serves inputs of both
  // kinds. A CPU's schedule makes its own tiles.
  if (outs.size() > 1) return {"store_tuples", {}, items_for(out.shape)};
  if (across.axis < 0 || !may_tile || !across.is_whole) return {"store_elements", {}, items_for(out.shape)};
  Shape blocks = out.shape;
  for (std::int64_t& length : std::span(blocks).last(2)) length = divide_rounding_up(length, kSide);
  return {"store_through_tiles",
          {LoopArgument::constant(kSide), LoopArgument::constant(kGroupItems)},
          groups_of_items(Layout{.shape = blocks}.size())};
}

bool reads_elsewhere_in(const Operand& input, const Array& target) {
  if (!input.storage) return false;
  // Two storages may have borrowed the same memory.
  const std::shared_ptr<std::byte> memory = input.storage->lent_memory();
  const std::shared_ptr<std::byte> target_memory = target.storage->lent_memory();
  if (input.storage != target.storage && !(memory && target_memory)) return false;
  const runtime::HostArray read{memory.get(), input.layout};
  // A launch packs an irregular array once for each time that it is passed.
  const bool is_in_place = input.kind == Operand::Kind::View && memory == target_memory &&
                           runtime::same_elements(input.layout, target.layout) && read.is_regular();
  return !is_in_place && runtime::may_share_bytes(read, {target_memory.get(), target.layout});
}

Array compute(const Expression& expression, const Layout& layout) {
  return compute(layout.size() > 0 ? fuse(expression, layout.dtype) : Program{}, layout, expression.settings);
}

void store_into_new(Program program, std::span<const Array> outs, const Settings& settings) {
  materialise_inputs(program);
  std::vector<Array> arranged(outs.begin(), outs.end());
  if (store_by_kernel(program, arranged, Into::NewMemory, settings)) return;
  for (std::size_t place = 0; place < arranged.size(); ++place) {
    Program part = program;
    part.steps.resize(program.results[place] + 1);
    evaluate_on_host(part, arranged[place]);
  }
}

void assign(const Array& target, const Expression& expression) {
  const Layout& layout = target.layout;
  const Settings& settings = expression.settings;
  if (layout.size() == 0) return;
  const Operand& first = expression.operands.front();
  if (expression.function.empty() && first.kind == Operand::Kind::View && first.storage == target.storage &&
      first.taken_as == layout.dtype && runtime::same_elements(first.layout, layout)) {
    return;
  }
  const Evaluation evaluation;
  materialise_costly_operands(expression);
  if (is_all_of_storage(target) && !target.storage->is_shared()) {
    Program program = fuse(expression, layout.dtype);
    if (node_of(target.storage) == nullptr && !target.storage->has_readers() &&
        !reads_elsewhere_in(program, target)) {
      return store(std::move(program), target, Into::UsersArray, settings);
    }
    // New memory for the target lets its readers stay lazy, and needs no copy afterwards.
    if (const std::optional<Array> fresh = try_allocate(settings.device(), layout)) {
      store(std::move(program), *fresh, Into::NewMemory, settings);
      return replace_contents(target.storage, fresh->storage);
    }
  }
  target.storage->materialise();
  std::optional<AssignedValue> value;
  if (target.storage->has_readers()) {
    std::vector<StoragePtr> readers = held_readers(*target.storage);
    Node* node = value_assigned(target, expression);
    if (node != nullptr && std::erase(readers, first.storage) > 0) value.emplace(*node, target);
    materialise(readers);
  }
  target.storage->prepare_for_write();
  Program program = fuse(expression, layout.dtype);
  if (reads_elsewhere_in(program, target)) {
    const Layout dense = runtime::dense_layout(layout.dtype, layout.shape,
                                               runtime::memory_order(std::array{&layout}, layout.rank()));
    program = fuse(Expression::copy_of(compute(std::move(program), dense, settings), settings), layout.dtype);
  }
  store(std::move(program), target, Into::UsersArray, settings);
}

std::string explain(const Array& array) {
  const Evaluation evaluation;
  const Node* node = node_of(array.storage);
  if (node == nullptr) return {};
  const Settings& settings = node->expression.settings;
  Program program = fuse(node->expression, node->layout.dtype);
  std::string operations;
  for (const frontend::FusedStep& step : program.steps) {
    if (step.function.empty()) continue;
    operations += fmt::format("{}{}", operations.empty() ? "" : ", ",
                              step.function.substr(step.function.find('.') + 1));
  }
  const auto count = [&](auto&& test) { return std::ranges::count_if(program.inputs, test); };
  std::string text = fmt::format(
      "Lazy: one kernel on {} will do {}.\nArrays read: {}, of which {} must be materialised first.\n",
      settings.device().name, operations.empty() ? "a copy" : operations,
      count([](const Operand& input) { return input.storage != nullptr; }),
      count([](const Operand& input) { return node_of(input.storage) != nullptr; }));
  if (suits_interpreter(settings, node->layout.shape))
    text += "On so few elements, NumPy's inner loops stand in for it where they can, and nothing is built.\n";
  Array out{array.storage, node->layout};
  const Loops loops = arrange(program, {&out.layout}, has_wide_groups(settings.device()));
  return text + describe_launch(std::move(program), out.layout.shape, loops, out, settings);
}

}  // namespace pyker::array
