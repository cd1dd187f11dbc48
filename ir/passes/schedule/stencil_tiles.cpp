#include "ir/passes/schedule/stencil_tiles.h"

namespace pyker::ir {
namespace {

/// How many items of a group lie along each axis. A compact block finds its neighbours in the nearest cache.
std::vector<std::int64_t> block_shape(std::size_t rank) {
  if (rank == 1) return {kGpuGroupSize};
  return rank == 2 ? std::vector<std::int64_t>{32, 8} : std::vector<std::int64_t>{32, 2, 4};
}

class StencilTile {
 public:
  StencilTile(const ParallelNest& nest, Builder& code, const Coalescing& plan, std::int64_t rows)
      : nest_(nest), code_(code), plan_(plan), tile_{plan.lanes, rows, 1} {
    tile_.resize(nest.axes.size());
  }

  Expr add(const Expr& item) {
    Expr items = place(item);
    Expr is_inside = binary(Op::GreaterEqual, first_[0], nest_.narrow(nest_.axes[0].begin));
    for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
      const Expr last = plus(first_[axis], nest_.number(tile_[axis] - 1));
      const Expr is_before_end = binary(Op::Less, last, nest_.narrow(nest_.axes[axis].end));
      is_inside = binary(Op::And, is_inside, nest_.inside(nest_.axes[axis], first_[axis], last));
      if (tile_[axis] == 1) is_inside = binary(Op::And, is_inside, is_before_end);
    }
    Block whole = whole_tile();
    code_.branch(is_inside, std::move(whole), code_.capture([&] { add_border(first_, tile_.size()); }));
    return items;
  }

 private:
  Expr place(const Expr& item) {
    const std::vector<std::int64_t> shape = block_shape(tile_.size());
    Expr block = code_.let("block", over(item, nest_.number(kGpuGroupSize)));
    Expr items = integer(kGpuGroupSize);
    std::int64_t unit = 1;
    for (std::size_t index = 0; index < tile_.size(); unit *= shape[index++]) {
      const ParallelNest::Axis& axis = nest_.axes[index];
      const Expr before =
          index > 0 ? integer(0)
                    : binary(Op::BitAnd, minus(axis.begin, integer(plan_.phase)), integer(plan_.lanes - 1));
      const Expr blocks =
          named(over_rounding_up(plus(axis.count, before), integer(shape[index] * tile_[index])),
                nest_.name_of(axis) + "_blocks");
      items = times(items, blocks);
      Expr along = block;
      if (index + 1 < tile_.size()) {
        block = code_.let("band", over(along, nest_.narrow(blocks)));
        along = minus(along, times(block, nest_.narrow(blocks)));
      }
      const Expr tile = plus(times(along, nest_.number(shape[index])),
                             modulo(over(item, nest_.number(unit)), nest_.number(shape[index])));
      first_.push_back(
          code_.let("first_" + nest_.name_of(axis),
                    plus(nest_.narrow(minus(axis.begin, before)), times(tile, nest_.number(tile_[index])))));
    }
    return items;
  }

  Block whole_tile() {
    std::vector<Block> iterations;
    const std::int64_t rows = tile_.size() > 1 ? tile_[1] : 1;
    for (std::int64_t iteration = 0; iteration < rows * plan_.lanes; ++iteration) {
      std::vector<Expr> indices = first_;
      indices[0] = plus(first_[0], nest_.number(iteration % plan_.lanes));
      if (rows > 1) indices[1] = plus(first_[1], nest_.number(iteration / plan_.lanes));
      iterations.push_back(code_.capture([&] { nest_.add_interior(code_, indices); }));
    }
    return coalesce_accesses(code_.module(), std::move(iterations), first_[0], plan_);
  }

  /// Loops over the first `rank` axes of the tile, as far as they lie in the nest.
  void add_border(std::vector<Expr> indices, std::size_t rank) {
    if (rank == 0) return nest_.add_body(code_, indices);
    const ParallelNest::Axis& axis = nest_.axes[--rank];
    const Expr start = rank > 0 ? first_[rank] : binary(Op::Max, first_[0], nest_.narrow(axis.begin));
    const Expr stop = code_.let(
        "stop", binary(Op::Min, plus(first_[rank], nest_.number(tile_[rank])), nest_.narrow(axis.end)));
    indices[rank] = code_.module().add_variable(nest_.name_of(axis), nest_.position_type());
    Block body = code_.capture([&] { add_border(indices, rank); });
    code_.for_loop(indices[rank], start, stop, nest_.number(1), std::move(body)).loop.plain = true;
  }

  const ParallelNest& nest_;
  Builder& code_;
  const Coalescing& plan_;
  /// A work-item's indices along each axis: how many, and the first.
  std::vector<std::int64_t> tile_;
  std::vector<Expr> first_;
};

}  // namespace

std::optional<Coalescing> plan_stencil_tiles(const ParallelNest& nest, Module& module,
                                             Assumptions& assumptions, bool must_be_broad) {
  if (nest.position_type() != DType::Int32 || nest.combines() || nest.transposes()) return std::nullopt;
  Stmt sample = nest.sample_loop(0);
  const std::optional<Coalescing> plan = plan_coalescing(module, std::move(sample.body), sample.targets[0]);
  if (!plan) return std::nullopt;
  Expr suits = plan->guard;
  const std::vector<std::int64_t> shape = block_shape(nest.axes.size());
  // Otherwise many work-items of a block would have nothing to do, and their number might not fit 32 bits.
  for (std::size_t index = 0; index < shape.size(); ++index) {
    const std::int64_t least = shape[index] * (index == 0 ? plan->lanes : 2) * 3 / 4;
    const Expr& count = nest.axes[index].count;
    suits = binary(Op::And, suits,
                   must_be_broad ? binary(Op::GreaterEqual, count, integer(least))
                                 : binary(Op::Less, count, integer(1024)));
  }
  return assumptions.assume(suits) ? plan : std::nullopt;
}

Expr add_stencil_tile(const ParallelNest& nest, Builder& code, const Expr& item, const Coalescing& plan,
                      std::int64_t rows) {
  return StencilTile(nest, code, plan, rows).add(item);
}

}  // namespace pyker::ir
