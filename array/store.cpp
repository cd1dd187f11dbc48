#include "array/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "array/host_evaluator.h"
#include "array/interpreter.h"
#include "array/lazy_graph.h"
#include "array/materialise.h"
#include "runtime/embedder.h"
#include "runtime/fallback.h"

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

}  // namespace

void store(Program&& program, const Array& target, Into into, const Settings& settings) {
  if (target.layout.size() == 0) return;
  materialise_inputs(program);
  if (suits_interpreter(settings, target.layout.shape) && interpret(program, {&target, 1}))
    return note_device(settings.device());
  Array out = target;
  if (store_by_kernel(program, {&out, 1}, into, settings)) return;
  out.storage->prepare_for_write();
  evaluate_on_host(program, out);
}

Array compute(Program&& program, const Layout& layout, Settings settings) {
  Array result = allocate(settings.devices, layout);
  settings.devices.erase(settings.devices.begin(),
                         std::ranges::find(settings.devices, &result.storage->device()));
  store(std::move(program), result, Into::NewMemory, settings);
  return result;
}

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

Array compute(const Expression& expression, const Layout& layout) {
  return compute(layout.size() > 0 ? fuse(expression, layout.dtype) : Program{}, layout, expression.settings);
}

void store_together(Program program, std::span<const Array> outs, Into into, const Settings& settings) {
  materialise_inputs(program);
  if (suits_interpreter(settings, outs.front().layout.shape) && interpret(program, outs))
    return note_device(settings.device());
  std::vector<Array> arranged(outs.begin(), outs.end());
  if (store_by_kernel(program, arranged, into, settings)) return;
  for (std::size_t place = arranged.size(); place-- > 0;) {
    Program part = program;
    part.steps.resize(program.results[place] + 1);
    arranged[place].storage->prepare_for_write();
    evaluate_on_host(part, arranged[place]);
  }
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
