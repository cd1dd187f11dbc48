#include "array/fold.h"

#include <algorithm>

#include "array/host_evaluator.h"
#include "array/interpreter.h"
#include "array/lazy_graph.h"
#include "array/store.h"
#include "runtime/fallback.h"

namespace pyker::array {
namespace {

constexpr std::int64_t kLongestRun = 128;
// Along a shorter axis, SIMD lanes or work-items would mostly be idle.
constexpr std::int64_t kLongRow = 64;

/// What is left to fold. All layouts have one shape; `result` has a stride of 0 along the folded axes.
struct Task {
  Program program;
  Layout result;
};

/// How one kernel folds one axis.
struct Plan {
  Loops loops;
  std::int64_t parts = 1;
  /// Where the axis of the parts stands in what it writes.
  bool has_parts_first = true;
};

/// The order of the axes in the largest input, which decides the speed.
runtime::Axes order_of_inputs(const Program& program, int rank) {
  std::vector<const Layout*> largest;
  std::int64_t most = 0;
  for (const Operand& input : program.inputs) {
    if (input.kind != Operand::Kind::View) continue;
    const std::int64_t bytes = input.layout.extent().end - input.layout.extent().begin;
    if (bytes > most) largest = {&input.layout};
    most = std::max(most, bytes);
  }
  return runtime::memory_order(largest, rank);
}

/// The loops by which teams of a GPU's work-items fold `parts` of the `folded` axes for each of `count`
/// results.
Loops loops_for_teams(const Fold& how, const Shape& folded, std::int64_t count, std::int64_t& parts) {
  const std::int64_t length = Layout{.shape = folded}.size();
  const std::int64_t team = length >= 8 * kGroupItems ? kGroupItems : 32;
  const std::int64_t run = team * kLongestRun;
  parts = divide_rounding_up(length, run);
  return {"fold_in_groups",
          {{.kind = LoopArgument::Kind::Function, .function = how.function},
           {.kind = LoopArgument::Kind::Number, .number = &how.identity},
           {.kind = LoopArgument::Kind::Shape, .shape = folded},
           LoopArgument::constant(run),
           LoopArgument::constant(team),
           LoopArgument::constant(kGroupItems)},
          groups_of_items(divide_rounding_up(count * parts * team, kGroupItems))};
}

/// `shape` is the results', and then the folded axis. `is_contiguous` if that is the fastest in memory.
Plan plan_for(const Fold& how, const Shape& shape, bool is_contiguous, const runtime::Device& device) {
  const std::int64_t length = shape.back();
  Shape results(shape.begin(), shape.end() - 1);
  const std::int64_t count = Layout{.shape = results}.size();
  const bool is_gpu = has_wide_groups(device);
  Plan plan;
  const auto choose = [&](std::string_view name, std::int64_t run, std::vector<LoopArgument> more) {
    plan.parts = divide_rounding_up(length, run);
    plan.loops.name = name;
    plan.loops.arguments = {{.kind = LoopArgument::Kind::Function, .function = how.function},
                            {.kind = LoopArgument::Kind::Number, .number = &how.identity},
                            LoopArgument::passed(length)};
    plan.loops.arguments.insert(plan.loops.arguments.end(), more.begin(), more.end());
    results.insert(plan.has_parts_first ? results.begin() : results.end(), plan.parts);
  };
  const auto constant = LoopArgument::constant;
  const bool is_tiny = length <= kLongestRun && count * length <= kLongestRun * kLongRow;
  if (is_contiguous && length >= kLongRow && !is_tiny) {
    plan.has_parts_first = false;
    if (is_gpu) {
      plan.loops = loops_for_teams(how, {length}, count, plan.parts);
      return plan;
    }
    constexpr std::int64_t kLanes = 32;
    choose("fold_in_lanes", kLanes * kLongestRun, {constant(kLanes * kLongestRun), constant(kLanes)});
    plan.loops.has_long_items = true;
  } else if (!is_gpu && !is_contiguous && results.back() >= 16 && !is_tiny) {
    constexpr std::int64_t kWidth = 4096;
    choose("fold_columns", kLongestRun, {constant(kLongestRun), constant(kWidth)});
    results.back() = divide_rounding_up(results.back(), kWidth);
    plan.loops.has_long_items = true;
  } else {
    // A GPU needs many work-items, and where there are few results, parts interleave so that loads coalesce.
    const bool needs_items = is_gpu && !is_tiny && count * length < kLongestRun * (1 << 16);
    const std::int64_t run = needs_items && length > kLongestRun ? 32 : kLongestRun;
    const bool interleaves = is_gpu && count < 32;
    const std::int64_t parts = divide_rounding_up(length, run);
    choose("fold_serially", run,
           {LoopArgument::passed(interleaves ? 1 : run), LoopArgument::passed(interleaves ? parts : 1),
            LoopArgument::passed(run)});
  }
  plan.loops.sizes = items_for(results);
  return plan;
}

/// Merges axes, and puts the folded one that is best done first at the end. Tells whether it is the fastest.
bool arrange(Task& task) {
  const Layouts layouts = task.program.layouts({&task.result});
  runtime::merge_axes(layouts, std::array{order_of_inputs(task.program, task.result.rank())});
  const Layout& result = task.result;
  int chosen = -1;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (result.strides[axis] != 0) continue;
    if (chosen < 0 || result.shape[axis] >= std::min(kLongRow, result.shape[chosen])) chosen = axis;
  }
  const bool is_fastest = chosen == result.rank() - 1;
  std::array<runtime::Axes, 2> groups;
  for (int axis = 0; axis < result.rank(); ++axis) groups[axis == chosen ? 1 : 0].push_back(axis);
  runtime::merge_axes(layouts, groups);
  return is_fastest;
}

/// On a GPU, a second launch takes longer than loads that do not coalesce, if they are few.
bool is_worth_one_launch(const Task& task, const Array& result, const runtime::Device& device) {
  constexpr std::int64_t kFewLoads = 1 << 20;
  const std::int64_t count = result.layout.size();
  const std::int64_t length = task.result.size() / count;
  const bool has_several_axes = length > task.result.shape.back();
  return has_wide_groups(device) && (has_several_axes || length > kLongestRun) &&
         length <= kGroupItems * kLongestRun && count * std::max(length, kLongRow) <= kFewLoads;
}

void fold_in_one_launch(const Fold& how, Task task, const Array& result, const Settings& settings) {
  std::array<runtime::Axes, 2> groups;
  for (int axis = 0; axis < task.result.rank(); ++axis)
    groups[task.result.strides[axis] == 0 ? 1 : 0].push_back(axis);
  runtime::merge_axes(task.program.layouts({&task.result}), groups);
  const Shape shape = task.result.shape;
  Shape folded;
  while (task.result.size() > result.layout.size()) {
    folded.insert(folded.begin(), task.result.shape.back());
    task.result.shape.pop_back();
    task.result.strides.pop_back();
  }
  std::int64_t parts = 1;
  const Loops loops = loops_for_teams(how, folded, result.layout.size(), parts);
  task.result.shape.push_back(parts);
  task.result.strides.push_back(0);
  const Array out{result.storage, task.result};
  launch(std::move(task.program), shape, loops, {&out, 1}, settings);
}

bool folds_fastest_axis(const Task& task) {
  const runtime::Axes order = order_of_inputs(task.program, task.result.rank());
  const auto fastest =
      std::find_if(order.rbegin(), order.rend(), [&](int axis) { return task.result.shape[axis] > 1; });
  return fastest == order.rend() || task.result.strides[*fastest] == 0;
}

/// `any` or `all` of stored bools. NumPy's loop stops at the first that decides it.
bool is_search(const Task& task, const Array& result, const runtime::Device& device) {
  if (task.program.steps.size() != 1 || result.layout.dtype != DType::Bool || result.layout.size() != 1)
    return false;
  const Operand& input = task.program.inputs.front();
  return input.kind == Operand::Kind::View && may_use_numpy(device) &&
         input.layout.strides == Layout::contiguous(DType::Bool, input.layout.shape).strides;
}

Array fold_on_one_device(const Fold& how, const Array& source, const Settings& settings) {
  const DType dtype = how.identity.layout.dtype;
  Shape kept = source.layout.shape;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = how.is_folded[axis] ? 1 : kept[axis];
  const Array result =
      allocate(settings.devices,
               runtime::dense_layout(
                   dtype, kept, runtime::memory_order(std::array{&source.layout}, source.layout.rank())));
  Task task{fuse(Expression::copy_of(source, settings), dtype),
            runtime::broadcast(result.layout, source.layout.shape)};
  while (true) {
    if ((suits_interpreter(settings, task.result.shape) || is_search(task, result, settings.device())) &&
        interpret_fold(task.program, task.result, how, result, folds_fastest_axis(task))) {
      note_device(settings.device());
      return result;
    }
    const bool is_contiguous = arrange(task);
    if (is_worth_one_launch(task, result, settings.device())) {
      fold_in_one_launch(how, std::move(task), result, settings);
      return result;
    }
    const Shape shape = task.result.shape;
    const int last = task.result.rank() - 1;
    const Plan plan = plan_for(how, shape, is_contiguous, settings.device());
    task.result.shape[last] = plan.parts;
    if (plan.has_parts_first) runtime::move_axis(task.result, last, 0);
    const bool is_final = task.result.size() == result.layout.size();
    const Array out = is_final ? Array{result.storage, task.result}
                               : allocate(settings.devices, Layout::contiguous(dtype, task.result.shape));
    launch(std::move(task.program), shape, plan.loops, {&out, 1}, settings);
    if (is_final) return result;
    task.program = fuse(Expression::copy_of(out, settings), dtype);
  }
}

}  // namespace

std::optional<Array> fold(const Fold& how, const Array& source, const Settings& settings) {
  const Evaluation evaluation;
  // Each kind of device has its own plan, so the whole of it starts again.
  return runtime::on_first_able(settings.devices, "a reduction", [&](const runtime::Device& device) {
    return !device.runs_compiled_code
               ? std::nullopt
               : std::optional(fold_on_one_device(how, source, {{&device}, settings.fastmath}));
  });
}

}  // namespace pyker::array
