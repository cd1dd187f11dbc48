#include "array/fusion.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "array/lazy_graph.h"
#include "support/stack.h"

namespace pyker::array {
namespace {

using frontend::FusedStep;

/// The node's operands as `view`, a view of its result, sees them. Empty if an axis of the view crosses those
/// of the node, as after some reshapes.
std::optional<Operands> operands_through(const Node& node, const Layout& view) {
  if (view.dtype != node.layout.dtype) return std::nullopt;
  Operands operands = node.expression.operands;
  Layout whole = node.layout;
  Layouts layouts{&whole};
  for (Operand& operand : operands) {
    if (operand.varies()) layouts.push_back(&operand.layout);
  }
  runtime::merge_axes(layouts, std::array{runtime::memory_order(std::array{&node.layout}, whole.rank())});
  if (whole.size() == 1) whole.strides[0] = abi::size_of(whole.dtype);

  Shape start;
  for (std::int64_t rest = view.offset; const std::int64_t stride : whole.strides) {
    start.push_back(rest / stride);
    rest %= stride;
  }
  // Each axis of the view goes along one of the node's, and must stay on it.
  Shape lowest = start;
  Shape highest = start;
  std::vector<std::pair<int, std::int64_t>> steps;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t stride = view.shape[axis] > 1 ? view.strides[axis] : 0;
    const auto found =
        std::ranges::find_if(whole.strides, [&](std::int64_t own) { return stride % own == 0; });
    if (found == whole.strides.end()) return std::nullopt;
    const auto [along, step] = steps.emplace_back(found - whole.strides.begin(), stride / *found);
    (step < 0 ? lowest : highest)[along] += step * (view.shape[axis] - 1);
  }
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (lowest[axis] < 0 || highest[axis] >= whole.shape[axis]) return std::nullopt;
  }
  for (Layout* layout : std::span(layouts).subspan(1)) {
    Layout seen{layout->dtype, layout->offset, view.shape};
    for (int axis = 0; axis < whole.rank(); ++axis) seen.offset += start[axis] * layout->strides[axis];
    for (const auto& [along, step] : steps) seen.strides.push_back(step * layout->strides[along]);
    *layout = std::move(seen);
  }
  return operands;
}

using Steps = SmallVector<int, 4>;
using Index = std::optional<Steps>;

class Fuser {
 public:
  explicit Fuser(const Settings& settings, int most_depth = std::numeric_limits<int>::max())
      : settings_(settings), most_depth_(most_depth) {}

  bool has_too_many_parameters() const { return parameters_ > most_parameters(settings_.device()); }
  int deepest() const { return deepest_; }

  Program run(const Expression& expression, DType dtype) {
    const int last = cast(add_operation(expression, expression.operands), dtype);
    program_.steps.resize(last + 1);
    return std::move(program_);
  }

  /// If the last does not fit, `results` lacks it, and the program is of no further use.
  Program run(std::span<const StoragePtr> storages) {
    for (const StoragePtr& storage : storages) {
      const Node& node = *node_of(storage);
      const int step = cast(add_operation(node.expression, node.expression.operands), node.layout.dtype);
      parameters_ += parameters_for({.layout = node.layout});
      if (is_full()) break;
      program_.results.push_back(step);
      record({storage.get(), node.layout, {}, step});
    }
    return std::move(program_);
  }

  std::optional<Program> run(const Expression& expression, DType dtype,
                             std::span<const StoragePtr> storages) {
    program_.results.push_back(cast(add_operation(expression, expression.operands), dtype));
    parameters_ += parameters_for({.layout = {dtype, 0, expression.shape}});
    Program program = run(storages);
    return program.results.size() > storages.size() ? std::optional(std::move(program)) : std::nullopt;
  }

 private:
  struct Visit {
    const runtime::Storage* storage;
    Layout view;
    Index index;
    int step;
  };

  /// A list, for each step, of the steps whose last operand it is.
  struct Links {
    int last_user;
    int earlier_user;
  };

  /// Only a step with operands can come twice, and its twin is among the users of its last operand.
  int add(FusedStep step) {
    const int added = static_cast<int>(program_.steps.size());
    int earlier_user = -1;
    if (!step.operands.empty()) {
      int& last_user = links_[step.operands.back()].last_user;
      for (int user = last_user; user >= 0; user = links_[user].earlier_user) {
        if (program_.steps[user] == step) return user;
      }
      earlier_user = std::exchange(last_user, added);
    }
    links_.push_back({-1, earlier_user});
    program_.steps.push_back(std::move(step));
    return added;
  }

  int add_input(const Operand& operand) {
    parameters_ += parameters_for(operand);
    program_.inputs.push_back(operand);
    return static_cast<int>(program_.inputs.size()) - 1;
  }

  void record(Visit visit) {
    visited_.push_back(visit.storage);
    visits_.push_back(std::move(visit));
  }

  int cast(int step, DType dtype) {
    return program_.steps[step].dtype == dtype ? step : add({FusedStep::Kind::Cast, dtype, -1, {}, {step}});
  }

  /// With an `index`, which has a step for each axis, the element is the one there rather than at the
  /// kernel's.
  int add_operation(const Expression& expression, const Operands& operands, const Index& index = {}) {
    const bool is_gather = operands.front().kind == Operand::Kind::Table;
    Steps values;
    deepest_ = std::max(deepest_, ++depth_);
    for (const Operand& operand : std::span(operands).subspan(is_gather ? 1 : 0))
      values.push_back(cast(add_operand(operand, index), operand.taken_as));
    const int gathered = is_gather ? add_operand(operands.front(), values) : -1;
    --depth_;
    if (is_gather) return gathered;
    if (expression.function.empty()) return cast(values[0], expression.dtype);
    return add({FusedStep::Kind::Call, expression.dtype, expression.result, expression.function, values});
  }

  int add_operand(const Operand& operand, const Index& index) {
    // Equal numbers stay apart, or the kernel would depend on their values.
    if (operand.kind == Operand::Kind::Number)
      return add({FusedStep::Kind::Number, operand.layout.dtype, add_input(operand)});
    if (operand.kind == Operand::Kind::Position) return add_read(operand, index);
    for (std::size_t place = visited_.size(); place-- > 0;) {
      if (visited_[place] != operand.storage.get()) continue;
      const Visit& visit = visits_[place];
      if (visit.index == index && runtime::same_elements(visit.view, operand.layout)) return visit.step;
    }
    Node* node = node_of(operand.storage);
    if (const auto whole = node != nullptr ? node->elements_around(operand.layout) : std::nullopt) {
      const int elements = add_operand({operand.kind, whole->dtype, operand.storage, *whole}, index);
      const bool is_real = whole->offset == operand.layout.offset;
      return add({FusedStep::Kind::Call,
                  operand.layout.dtype,
                  -1,
                  is_real ? kRealPart : kImaginaryPart,
                  {elements}});
    }
    std::optional<Operands> seen;
    const Operands* operands =
        node != nullptr && is_worth_fusing(*node) ? &node->expression.operands : nullptr;
    if (operands != nullptr && !runtime::same_elements(operand.layout, node->layout)) {
      seen = operands_through(*node, operand.layout);
      operands = seen ? &*seen : nullptr;
    }
    if (operands != nullptr) program_.fused.push_back(operand.storage);
    const int step =
        operands != nullptr ? add_operation(node->expression, *operands, index) : add_read(operand, index);
    record({operand.storage.get(), operand.layout, index, step});
    return step;
  }

  int add_read(Operand operand, const Index& index) {
    const bool is_position = operand.kind == Operand::Kind::Position;
    if (index) operand.kind = is_position ? Operand::Kind::PositionTable : Operand::Kind::Table;
    const FusedStep::Kind kind = is_position ? FusedStep::Kind::Position
                                 : index     ? FusedStep::Kind::Gather
                                             : FusedStep::Kind::Load;
    return add({kind, operand.layout.dtype, add_input(operand), {}, index.value_or(Steps())});
  }

  /// Views that are pushed down can make a program far larger than its graph.
  bool is_full() const {
    constexpr std::size_t kMostSteps = 1024;
    return program_.steps.size() > kMostSteps || has_too_many_parameters();
  }

  bool is_worth_fusing(const Node& node) const {
    const Settings& own = node.expression.settings;
    if (&own.device() != &settings_.device() || own.fastmath != settings_.fastmath) return false;
    // What is left lazy is materialised first, from a shallower place.
    constexpr int kAlwaysFusedDepth = 16;
    if (is_full() || depth_ >= most_depth_ || (depth_ > kAlwaysFusedDepth && !has_stack_room())) return false;
    // What one kernel has needed already is likely to be needed again.
    return node.is_formula || node.is_copy() || !node.was_fused;
  }

  const Settings& settings_;
  int most_depth_;
  Program program_;
  int parameters_ = 0;
  int depth_ = 0;
  int deepest_ = 0;
  /// For each step.
  SmallVector<Links, 32> links_;
  SmallVector<Visit, 16> visits_;
  /// Their storages, packed for the search.
  SmallVector<const runtime::Storage*, 16> visited_;
};

/// By how many elements along each axis `view` is moved from `first`, if it is only a few.
std::optional<std::vector<int>> shift_from(const Operand& first, const Operand& view) {
  constexpr std::int64_t kFurthest = 4;
  if (view.kind != Operand::Kind::View || view.storage != first.storage ||
      view.layout.dtype != first.layout.dtype || view.layout.strides != first.layout.strides) {
    return std::nullopt;
  }
  std::vector<int> shift;
  std::int64_t rest = view.layout.offset - first.layout.offset;
  for (const std::int64_t stride : first.layout.strides) {
    const std::int64_t nearest = stride > 0 ? (rest + (rest < 0 ? -stride : stride) / 2) / stride : 0;
    if (std::abs(nearest) > kFurthest) return std::nullopt;
    shift.push_back(static_cast<int>(nearest));
    rest -= nearest * stride;
  }
  return rest == 0 ? std::optional(shift) : std::nullopt;
}

/// Widens the input `first` to take in the later ones that are shifts of it, and drops those.
void join_with(Program& program, std::size_t first) {
  Operands& inputs = program.inputs;
  Layout box = inputs[first].layout;
  std::vector<std::optional<std::vector<int>>> shifts(inputs.size());
  std::vector<int> lowest(box.rank());
  std::vector<int> highest(box.rank());
  for (std::size_t other = first; other < inputs.size(); ++other) {
    shifts[other] = shift_from(inputs[first], inputs[other]);
    for (int axis = 0; shifts[other] && axis < box.rank(); ++axis) {
      lowest[axis] = std::min(lowest[axis], (*shifts[other])[axis]);
      highest[axis] = std::max(highest[axis], (*shifts[other])[axis]);
    }
  }
  for (int axis = 0; axis < box.rank(); ++axis) {
    box.offset += lowest[axis] * box.strides[axis];
    box.shape[axis] += highest[axis] - lowest[axis];
  }
  if (lowest == highest || box.extent().begin < 0 || box.extent().end > inputs[first].storage->bytes())
    return;
  inputs[first].layout = box;

  std::vector<int> renumbered;
  Operands kept;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const bool is_dropped = input != first && shifts[input];
    renumbered.push_back(static_cast<int>(is_dropped ? first : kept.size()));
    if (!is_dropped) kept.push_back(std::move(inputs[input]));
  }
  inputs = std::move(kept);
  for (FusedStep& step : program.steps) {
    if (step.kind == FusedStep::Kind::Cast || step.kind == FusedStep::Kind::Call) continue;
    for (int axis = 0; shifts[step.id] && axis < box.rank(); ++axis)
      step.operands.push_back((*shifts[step.id])[axis] - lowest[axis]);
    step.id = renumbered[step.id];
  }
}

}  // namespace

Layouts Program::layouts(Layouts others) {
  for (Operand& input : inputs) {
    if (input.varies()) others.push_back(&input.layout);
  }
  return others;
}

void Program::note_use() const {
  for (const std::weak_ptr<runtime::Storage>& storage : fused) {
    if (Node* node = node_of(storage.lock())) node->was_fused = true;
  }
}

Program fuse(const Expression& expression, DType dtype) {
  for (int most_depth = std::numeric_limits<int>::max();;) {
    Fuser fuser(expression.settings, most_depth);
    Program program = fuser.run(expression, dtype);
    if (!fuser.has_too_many_parameters() || fuser.deepest() == 1) return program;
    most_depth = fuser.deepest() / 2;
  }
}

Program fuse_together(std::span<const StoragePtr> storages) {
  const Settings& settings = node_of(storages.front())->expression.settings;
  Program program = Fuser(settings).run(storages);
  const std::size_t taken = program.results.size();
  return taken == storages.size() ? std::move(program) : Fuser(settings).run(storages.first(taken));
}

std::optional<Program> fuse_together(const Expression& expression, DType dtype,
                                     std::span<const StoragePtr> storages) {
  return Fuser(expression.settings).run(expression, dtype, storages);
}

void join_shifted_views(Program& program) {
  for (std::size_t first = 0; first < program.inputs.size(); ++first) {
    if (program.inputs[first].kind == Operand::Kind::View) join_with(program, first);
  }
}

}  // namespace pyker::array
