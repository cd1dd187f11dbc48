#include "ir/passes/program/kernels/split_reductions.h"

#include "ir/analysis/program/cost.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {

using Kind = Stmt::Kind;

const Stmt* lone_reduction(const Stmt& nest, const Definitions& definitions) {
  const int first = definitions.position(nest.targets[0]);
  const auto inner =
      std::ranges::find_if(nest.body, [](const Stmt& stmt) { return stmt.kind != Kind::Assign; });
  if (inner == nest.body.end() || inner->kind != Kind::Parallel || any_stmt(inner->body, is_write) ||
      contains(inner->body, Kind::Allocate) || std::any_of(inner + 1, nest.body.end(), is_any_loop) ||
      std::ranges::any_of(inner->values,
                          [&](const Expr& length) { return definitions.varies_from(length, first); }) ||
      std::ranges::any_of(nest.values, [](const Expr& length) { return contains(length, Node::Kind::Load); }))
    return nullptr;
  return &*inner;
}

Block split_reduction(Module& module, const Stmt& nest, const Definitions& definitions, const Expr& wanted,
                      std::int64_t shortest_run, int mark) {
  constexpr std::int64_t kMostParts = 512;
  const auto place = static_cast<std::size_t>(lone_reduction(nest, definitions) - nest.body.data());
  const Expr length = definitions.before(nest.body[place].values[1], definitions.position(nest.targets[0]));
  const Expr count = binary(Op::Min, plus(cast(DType::Int64, wanted), integer(1)), integer(kMostParts));
  Builder code(module, nest.span);
  const Expr run =
      code.let("run", binary(Op::Max, binary(Op::FloorDivide, length, count), integer(shortest_run)));
  const Expr parts = code.let("parts", over_rounding_up(length, run));
  Stmt stages[] = {copy_with_new_names(module, {nest})[0], copy_with_new_names(module, {nest})[0]};
  const Expr indices[] = {module.add_variable("part", DType::Int64),
                          module.add_variable("part", DType::Int64)};
  const auto totals = [&](int stage) { return outer_totals(stages[stage].body[place].body); };
  const std::size_t rank = nest.targets.size();
  const auto by_axis = [&](const Expr& part, const std::vector<Expr>& others) {
    std::vector<Expr> pairs{part, integer(static_cast<std::int64_t>(rank) + 1)};
    for (std::size_t axis = 0; axis < rank; ++axis)
      pairs.insert(pairs.end(), {others[axis], integer(static_cast<std::int64_t>(rank - axis))});
    return pairs;
  };
  Builder starts(module, nest.span);
  Builder stores(module, nest.span);
  Builder loads(module, nest.span);
  for (std::size_t row = 0; row < totals(0).size(); ++row) {
    const auto [total, op] = totals(0)[row];
    const Expr handle = module.add_variable("parts", DType::Int64);
    const int heap = heap_of(module, element_of(total));
    code.add(Kind::Allocate, by_axis(parts, lengths_of(nest)), heap).targets = {handle};
    const auto element = [&, &total = total](int stage) {
      std::vector<Expr> operands = by_axis(indices[stage], stages[stage].targets);
      operands.insert(operands.begin(), {handle, integer(0)});
      return load(heap, total->type, std::move(operands));
    };
    starts.assign(total, identity_of(op, element_of(total)));
    stores.store(element(0), total);
    loads.accumulate(totals(1)[row].first, op, element(1));
  }
  stages[1].body[place] = {Kind::Parallel,      nest.span,     0, {}, {indices[1]},
                           {integer(0), parts}, loads.finish()};

  Stmt inner = std::move(stages[0].body[place]);
  const Expr step = module.add_variable("step", DType::Int64);
  const Expr begin = times(indices[0], run);
  inner.body.insert(inner.body.begin(),
                    {Kind::Assign, nest.span, 0, {}, {inner.targets[0]}, {plus(begin, step)}});
  inner.targets[0] = step;
  inner.values[1] = binary(Op::Min, run, minus(length, begin));
  starts.append(std::move(inner));
  starts.append(stores.finish());
  stages[0].body.resize(place);
  std::ranges::move(starts.finish(), std::back_inserter(stages[0].body));
  stages[0].targets.insert(stages[0].targets.begin(), indices[0]);
  stages[0].values.insert(stages[0].values.begin(), {integer(0), parts});
  stages[0].id = mark;
  code.append({std::move(stages[0]), std::move(stages[1])});
  return code.finish();
}

namespace {

void split_in(Module& module, Block& block, Definitions& definitions) {
  constexpr double kWideRow = 512;
  constexpr double kFewestElements = 1 << 17;
  constexpr double kElementsOfPart = 1 << 13;
  constexpr std::int64_t kShortestRun = 128;
  const auto number = [](double value) { return real(value, DType::Float64); };
  // Down a column NumPy adds in order, which shows in a float32.
  const auto is_float32 = [](const auto& total) { return element_of(total.first) == DType::Float32; };
  Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    const Stmt* reduction = stmt.kind == Kind::Parallel ? lone_reduction(stmt, definitions) : nullptr;
    if (stmt.kind != Kind::Parallel) {
      split_in(module, stmt.body, definitions);
      split_in(module, stmt.orelse, definitions);
    }
    if (reduction == nullptr || !outer_totals(stmt.body).empty() || contains(stmt.body, Kind::Check) ||
        orientation_of(stmt.body, stmt.targets.back(), definitions) != Orientation::Columns ||
        std::ranges::any_of(outer_totals(reduction->body), is_float32)) {
      code.append(std::move(stmt));
      continue;
    }
    const int first = definitions.position(stmt.targets[0]);
    const Expr columns = estimate_iterations(stmt, definitions, first);
    const Expr elements = binary(Op::Multiply, columns, estimate_iterations(*reduction, definitions, first));
    Block in_parts = split_reduction(module, stmt, definitions,
                                     binary(Op::Divide, elements, number(kElementsOfPart)), kShortestRun, 0);
    code.branch(binary(Op::And, binary(Op::Less, columns, number(kWideRow)),
                       binary(Op::GreaterEqual, elements, number(kFewestElements))),
                std::move(in_parts), {std::move(stmt)});
  }
  block = code.finish();
}

}  // namespace

void split_tall_reductions(Module& module) {
  Definitions definitions(module.body);
  split_in(module, module.body, definitions);
}

}  // namespace pyker::ir
