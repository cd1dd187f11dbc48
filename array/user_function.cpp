#include "array/user_function.h"

#include <algorithm>
#include <optional>

#include "array/assign.h"
#include "array/lazy_graph.h"
#include "array/store.h"

namespace pyker::array {

bool store_results(UserFunction& function, Expression call, std::vector<Array> targets) {
  std::optional<Evaluation> evaluation(std::in_place);
  call.broadcast_operands();
  Layouts layouts;
  for (Array& target : targets) {
    // Then no operand that is still lazy reads it.
    target.storage->prepare_for_write();
    for (Operand& operand : call.operands) {
      if (!reads_elsewhere_in(operand, target)) continue;
      const Expression copy = Expression::copy_of({operand.storage, operand.layout}, call.settings);
      operand = Operand::of(compute(copy, copy.natural_layout()));
    }
    layouts.push_back(&target.layout);
  }
  materialise_costly_operands(call);
  Program program = fuse(call, targets.size() == 1 ? targets[0].layout.dtype : call.dtype);
  // The call may be long, so other threads may evaluate, unless they could change what a fused operand reads.
  if (program.fused.empty()) evaluation.reset();
  // The tiles of a transposition would put a barrier after the user's code.
  Loops loops = arrange(program, layouts, false);
  loops.user_function = &function;
  return launch(std::move(program), targets[0].layout.shape, loops, targets, call.settings);
}

bool fold_in_order(UserFunction& function, const Expression& source, const runtime::Axes& kept,
                   std::int64_t longest_run, const Operand* start, const Array& out) {
  std::optional<Evaluation> evaluation(std::in_place);
  Program program = fuse(source, source.dtype);
  if (program.fused.empty()) evaluation.reset();
  Layout merged = source.operands.front().layout;
  runtime::Axes folded;
  for (int axis = 0; axis < merged.rank(); ++axis) {
    if (std::ranges::count(kept, axis) == 0) folded.push_back(axis);
  }
  runtime::merge_axes(program.layouts({&merged}), std::array{kept, folded});
  const Shape& shape = merged.shape;
  const std::int64_t rows = out.layout.size();
  auto first_folded = shape.begin() + 1;
  while (Layout{.shape = {shape.begin(), first_folded}}.size() < rows) ++first_folded;

  const std::int64_t runs = divide_rounding_up(merged.size() / rows, longest_run);
  const bool lies_across = std::abs(merged.strides.front()) < std::abs(merged.strides.back());
  const Layout layout = runtime::dense_layout(out.layout.dtype, {rows, runs},
                                              lies_across ? runtime::Axes{1, 0} : runtime::Axes{0, 1});
  const Array totals = runs == 1 ? Array{out.storage, layout} : allocate(source.settings.devices, layout);
  const Loops loops{"fold_in_order",
                    {{.kind = LoopArgument::Kind::Function, .function = frontend::kUserFunction},
                     {.kind = LoopArgument::Kind::Number, .number = runs == 1 ? start : nullptr},
                     {.kind = LoopArgument::Kind::Shape, .shape = {shape.begin(), first_folded}},
                     {.kind = LoopArgument::Kind::Shape, .shape = {first_folded, shape.end()}},
                     LoopArgument::passed(longest_run)},
                    items_for(layout.shape),
                    &function};
  if (!launch(std::move(program), shape, loops, {&totals, 1}, source.settings)) return false;
  return runs == 1 ||
         fold_in_order(function, Expression::copy_of(totals, source.settings), {0}, longest_run, start, out);
}

}  // namespace pyker::array
