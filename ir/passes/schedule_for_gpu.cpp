#include <fmt/core.h>

#include <algorithm>

#include "ir/passes/early_loads.h"
#include "ir/passes/parallel_nest.h"
#include "ir/passes/schedule.h"

namespace pyker::ir {
namespace {

constexpr std::int64_t kGroupSize = 256;

/// Several loads in flight for each item are what saturates memory. Where an element is much work, that work
/// hides the latency, and more items balance the load better.
std::int64_t elements_per_item(const ParallelNest& nest) {
  constexpr std::int64_t kLight = 100;
  constexpr std::int64_t kModerate = 400;
  const std::int64_t work = nest.work();
  if (work > kModerate) return 1;
  if (work > kLight) return 4;
  // Along a second axis, the rows of a stencil are also reused from registers.
  return nest.axes.size() > 1 || nest.widest_element() < 4 ? 8 : 4;
}

/// The largest power of two up to kGroupSize that the kernel may have.
Expr group_size() {
  const Expr limit = input({abi::Input::Kind::MaxGroupSize});
  Expr size = integer(1);
  for (std::int64_t candidate = 16; candidate <= kGroupSize; candidate *= 2) {
    size = select(binary(Op::GreaterEqual, limit, integer(candidate)), integer(candidate), size);
  }
  return size;
}

class GpuSchedule {
 public:
  GpuSchedule(Module& module, Assumptions& assumptions)
      : nest_(module, assumptions),
        code_(module, module.span),
        per_item_(elements_per_item(nest_)),
        tiled_(nest_.axes.size() > 1 ? 1 : 0),
        step_(tiled_ == 0 ? kGroupSize : 1) {}

  std::string run() {
    const Expr item = code_.let("item", nest_.narrow(work_item(Query::GlobalId, 0)));
    const Expr items = tiled_ == 0 ? place_on_line(item) : place_on_grid(item);
    add_tile();
    Module& module = code_.module();
    module.body = code_.finish();
    module.global_size = {times(over_rounding_up(items, integer(kGroupSize)), integer(kGroupSize))};
    module.local_size = {group_size()};
    const std::string share =
        per_item_ == 1 ? "one index"
                       : fmt::format("{} indices along {}", per_item_, nest_.name_of(nest_.axes[tiled_]));
    return fmt::format("Regrouped into groups of {}: neighbouring items go along {}, and each takes {}.",
                       kGroupSize, nest_.name_of(nest_.axes[0]), share);
  }

 private:
  void set_index(const Expr& position) {
    const ParallelNest::Axis& axis = nest_.axes[first_.size()];
    const std::string prefix = first_.size() == tiled_ && per_item_ > 1 ? "first_" : "";
    first_.push_back(code_.let(prefix + nest_.name_of(axis), plus(nest_.narrow(axis.begin), position)));
  }

  /// An item's indices lie a group apart, so that each of its accesses is next to its neighbours'.
  Expr place_on_line(const Expr& item) {
    const Expr group = nest_.number(kGroupSize);
    set_index(per_item_ == 1 ? item
                             : plus(times(over(item, group), nest_.number(kGroupSize * per_item_)),
                                    modulo(item, group)));
    if (per_item_ == 1) leave_if(binary(Op::GreaterEqual, first_[0], nest_.narrow(nest_.axes[0].end)));
    return times(over_rounding_up(nest_.axes[0].count, integer(kGroupSize * per_item_)), integer(kGroupSize));
  }

  /// The grid is launched flat, which wastes no items on any shape and meets no limit on a dimension.
  Expr place_on_grid(const Expr& item) {
    const auto& axes = nest_.axes;
    const Expr tiles = named(over_rounding_up(axes[1].count, integer(per_item_)), "tiles");
    const bool has_third = axes.size() == 3;
    Expr items = named(times(times(axes[0].count, tiles), has_third ? axes[2].count : integer(1)), "items");
    leave_if(binary(Op::GreaterEqual, item, nest_.narrow(items)));
    const Expr row = code_.let("row", over(item, nest_.narrow(axes[0].count)));
    set_index(minus(item, times(row, nest_.narrow(axes[0].count))));
    set_index(times(has_third ? modulo(row, nest_.narrow(tiles)) : row, nest_.number(per_item_)));
    if (has_third) set_index(over(row, nest_.narrow(tiles)));
    return items;
  }

  void leave_if(const Expr& condition) {
    code_.branch(condition, code_.capture([&] { code_.add(Stmt::Kind::Return); }));
  }

  void add_tile() {
    Expr is_inside = boolean(true);
    for (std::size_t place = 0; place < first_.size(); ++place) {
      const Expr last = plus(first_[place], nest_.number(place == tiled_ ? (per_item_ - 1) * step_ : 0));
      is_inside = binary(Op::And, is_inside, nest_.inside(nest_.axes[place], first_[place], last));
    }
    Block whole =
        code_.capture([&] { per_item_ == 1 ? nest_.add_interior(code_, first_) : add_whole_tile(); });
    code_.branch(is_inside, std::move(whole),
                 code_.capture([&] { per_item_ == 1 ? nest_.add_body(code_, first_) : add_border_tile(); }));
  }

  Block turn_of_tile(const Expr& turn) {
    return code_.capture([&] {
      std::vector<Expr> indices = first_;
      indices[tiled_] = code_.let(nest_.name_of(nest_.axes[tiled_]),
                                  plus(first_[tiled_], times(turn, nest_.number(step_))));
      nest_.add_interior(code_, indices);
    });
  }

  /// With no branch between the unrolled turns, the driver can start all their loads at once.
  void add_whole_tile() {
    const Expr turn = code_.module().add_variable("turn", nest_.position_type());
    Block body = turn_of_tile(turn);
    if (gains_by_early_loads(code_.module(), body)) return add_loads_and_then_turns();
    code_.for_loop(turn, nest_.number(0), nest_.number(per_item_), nest_.number(1), std::move(body))
        .loop.unroll = true;
  }

  void add_loads_and_then_turns() {
    std::vector<Block> turns;
    for (std::int64_t turn = 0; turn < per_item_; ++turn)
      code_.append(take_early_loads(code_.module(), turns.emplace_back(turn_of_tile(nest_.number(turn)))));
    for (Block& rest : turns) code_.append(std::move(rest));
  }

  void add_border_tile() {
    const ParallelNest::Axis& axis = nest_.axes[tiled_];
    const Expr stop = code_.let("stop", binary(Op::Min, plus(first_[tiled_], nest_.number(per_item_ * step_)),
                                               nest_.narrow(axis.end)));
    std::vector<Expr> indices = first_;
    indices[tiled_] = code_.module().add_variable(nest_.name_of(axis), nest_.position_type());
    Block body = code_.capture([&] { nest_.add_body(code_, indices); });
    code_.for_loop(indices[tiled_], first_[tiled_], stop, nest_.number(step_), std::move(body)).loop.plain =
        true;
  }

  ParallelNest nest_;
  Builder code_;
  std::int64_t per_item_;
  /// The axis along which an item takes several indices, `step_` apart.
  std::size_t tiled_;
  std::int64_t step_;
  /// The item's first index along each axis.
  std::vector<Expr> first_;
};

}  // namespace

std::string schedule_for_gpu(Module& module, Assumptions& assumptions) {
  return GpuSchedule(module, assumptions).run();
}

}  // namespace pyker::ir
