#include <fmt/core.h>

#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/passes/schedule/parallel_nest.h"
#include "ir/passes/schedule/prefetch_loads.h"
#include "ir/passes/schedule/schedule.h"
#include "ir/passes/schedule/stencil_tiles.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::Vectorisation;

constexpr std::int64_t kGroupSize = kGpuGroupSize;
constexpr std::int64_t kLightWork = 100;
constexpr std::int64_t kModerateWork = 400;

/// Several loads in flight for each item are what saturates memory. Where an element is much work, that work
/// hides the latency, and more work-items balance the load better.
std::int64_t elements_per_item(const ParallelNest& nest) {
  const std::int64_t work = nest.work();
  if (work > kModerateWork) return 1;
  if (work > kLightWork) return 4;
  // Along a second axis, the rows of a stencil are also reused from registers.
  return nest.axes.size() > 1 || nest.widest_element() < 4 ? 8 : 4;
}

/// The rows that a work-item works on at once, so that they share the loads of their inner loops; 1 if none.
int rows_in_lockstep(const ParallelNest& nest, const Module& module, Assumptions& assumptions,
                     const ScheduleOptions& options) {
  if (options.vectorisation == Vectorisation::Never || nest.axes.size() < 2) return 1;
  const Stmt loop = nest.sample_loop(1);
  const int rows = options.target.simd_width / (uses_doubles(loop) ? 2 : 1);
  if (!can_vectorise(module, loop)) return 1;
  if (options.vectorisation == Vectorisation::IfLegal) return rows;
  if (nest.work() <= kModerateWork || !module.reductions.empty() || !shares_loads(module, loop)) return 1;
  // Maths functions outweigh the loads, and their vector forms may round otherwise.
  if (any_node(loop.body, is_inexact)) return 1;
  // Enough work-items must be left to fill a large device.
  const Expr is_large =
      binary(Op::And, binary(Op::GreaterEqual, nest.total, integer(std::int64_t{rows} << 17)),
             binary(Op::GreaterEqual, nest.axes[1].count, integer(std::int64_t{8} * rows)));
  return assumptions.assume(is_large) ? rows : 1;
}

/// A width of more than four rows asks for single accesses, which lets the tuner try those too.
std::optional<Coalescing> vectors_along_rows(const ParallelNest& nest, Module& module,
                                             Assumptions& assumptions, const ScheduleOptions& options) {
  if (options.vectorisation == Vectorisation::Never || options.width > 4 || nest.work() > kModerateWork)
    return std::nullopt;
  return plan_stencil_tiles(nest, module, assumptions, options.vectorisation == Vectorisation::IfProfitable);
}

/// Whether few of the work-items in whole blocks would lie outside it.
bool is_broad(const ParallelNest& nest, Assumptions& assumptions) {
  const Expr shorter = binary(Op::Min, nest.axes[0].count, nest.axes[1].count);
  return assumptions.assume(binary(Op::GreaterEqual, shorter, integer(kGroupSize)));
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
  GpuSchedule(Module& module, Assumptions& assumptions, const ScheduleOptions& options)
      : nest_(module, assumptions),
        code_(module, module.span),
        coalescing_(vectors_along_rows(nest_, module, assumptions, options)),
        lanes_(coalescing_ ? 1 : rows_in_lockstep(nest_, module, assumptions, options)),
        per_item_(options.width != 0 ? options.width
                  : coalescing_      ? (nest_.work() > kLightWork ? 1 : 2)
                  : lanes_ > 1       ? lanes_
                                     : elements_per_item(nest_)),
        tiled_(nest_.axes.size() > 1 ? 1 : 0),
        step_(tiled_ == 0 ? kGroupSize : 1),
        transposes_(per_item_ > 1 && nest_.axes.size() == 2 && nest_.transposes() &&
                    (options.vectorisation == Vectorisation::IfLegal || is_broad(nest_, assumptions))) {
    if (lanes_ > 1) lanes_ = static_cast<int>(per_item_);
  }

  Schedule run() {
    const Expr item = code_.let("item", nest_.narrow(work_item(Query::GlobalId, 0)));
    const Expr items = coalescing_   ? add_stencil_tile(nest_, code_, item, *coalescing_, per_item_)
                       : tiled_ == 0 ? place_on_line(item)
                       : transposes_ ? place_in_blocks(item)
                                     : place_on_grid(item);
    if (!coalescing_) add_tile();
    Module& module = code_.module();
    module.body = code_.finish();
    module.global_size = {times(over_rounding_up(items, integer(kGroupSize)), integer(kGroupSize))};
    module.local_size = {group_size()};
    return {fmt::format("Regrouped into groups of {}: neighbouring items go along {}, and each takes {}.",
                        kGroupSize, nest_.name_of(nest_.axes[0]), share()),
            other_widths()};
  }

 private:
  std::string share() const {
    const std::string& name = nest_.name_of(nest_.axes[tiled_]);
    if (coalescing_) {
      return fmt::format(
          "an aligned vector of {}{}", coalescing_->lanes,
          tiled_ == 0 || per_item_ == 1 ? "" : fmt::format(" at {} indices along {}", per_item_, name));
    }
    if (per_item_ == 1) return "one index";
    return fmt::format("{} indices along {}{}", per_item_, name,
                       lanes_ > 1 ? ", in vector lanes (SIMD)" : "");
  }

  std::vector<int> other_widths() const {
    if (nest_.combines()) return {};
    const int chosen = static_cast<int>(per_item_);
    if (coalescing_) return tiled_ == 0 ? std::vector{8} : std::vector{chosen == 1 ? 2 : 1, 4, 8};
    std::vector<int> widths{chosen / 4, chosen / 2, 2 * chosen};
    std::erase_if(widths, [](int width) { return width < 1 || width > abi::kGreatestWidth; });
    return widths;
  }

  void set_index(const Expr& position) {
    const ParallelNest::Axis& axis = nest_.axes[first_.size()];
    const std::string prefix = first_.size() == tiled_ && per_item_ > 1 ? "first_" : "";
    first_.push_back(code_.let(prefix + nest_.name_of(axis), plus(nest_.narrow(axis.begin), position)));
  }

  /// A work-item's indices lie a group apart, so that its accesses coalesce with its neighbours'.
  Expr place_on_line(const Expr& item) {
    const Expr group = nest_.number(kGroupSize);
    set_index(per_item_ == 1 ? item
                             : plus(times(over(item, group), nest_.number(kGroupSize * per_item_)),
                                    modulo(item, group)));
    if (per_item_ == 1)
      code_.jump_if(binary(Op::GreaterEqual, first_[0], nest_.narrow(nest_.axes[0].end)), Stmt::Kind::Return);
    return times(over_rounding_up(nest_.axes[0].count, integer(kGroupSize * per_item_)), integer(kGroupSize));
  }

  /// The grid is launched flat, which wastes no work-items on any shape and meets no limit on a dimension.
  Expr place_on_grid(const Expr& item) {
    const auto& axes = nest_.axes;
    const Expr tiles = named(over_rounding_up(axes[1].count, integer(per_item_)), "tiles");
    const bool has_third = axes.size() == 3;
    Expr items = named(times(times(axes[0].count, tiles), has_third ? axes[2].count : integer(1)), "items");
    code_.jump_if(binary(Op::GreaterEqual, item, nest_.narrow(items)), Stmt::Kind::Return);
    const Expr row = code_.let("row", over(item, nest_.narrow(axes[0].count)));
    set_index(minus(item, times(row, nest_.narrow(axes[0].count))));
    set_index(times(has_third ? modulo(row, nest_.narrow(tiles)) : row, nest_.number(per_item_)));
    if (has_third) set_index(over(row, nest_.narrow(tiles)));
    return items;
  }

  /// A warp of 32 takes 8 columns of 4 tiles, and so touches few cache lines whichever way an array lies.
  Expr place_in_blocks(const Expr& item) {
    const auto digit = [&](std::int64_t unit, std::int64_t base, std::int64_t worth) {
      return times(modulo(over(item, nest_.number(unit)), nest_.number(base)), nest_.number(worth));
    };
    constexpr std::int64_t kWidth = 32;
    constexpr std::int64_t kHeight = kGroupSize / kWidth;
    const auto& axes = nest_.axes;
    const Expr across = named(over_rounding_up(axes[0].count, integer(kWidth)), "across");
    const Expr block = code_.let("block", over(item, nest_.number(kGroupSize)));
    const Expr band = code_.let("band", over(block, nest_.narrow(across)));
    set_index(plus(times(minus(block, times(band, nest_.narrow(across))), nest_.number(kWidth)),
                   plus(digit(1, 8, 1), digit(32, 4, 8))));
    const Expr row = plus(digit(8, 4, 1), digit(128, 2, 4));
    set_index(times(plus(times(band, nest_.number(kHeight)), row), nest_.number(per_item_)));
    code_.jump_if(binary(Op::GreaterEqual, first_[0], nest_.narrow(axes[0].end)), Stmt::Kind::Return);
    return times(times(across, over_rounding_up(axes[1].count, integer(kHeight * per_item_))),
                 integer(kGroupSize));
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

  Block iteration_of_tile(const Expr& iteration) {
    return code_.capture([&] {
      std::vector<Expr> indices = first_;
      indices[tiled_] = code_.let(nest_.name_of(nest_.axes[tiled_]),
                                  plus(first_[tiled_], times(iteration, nest_.number(step_))));
      nest_.add_interior(code_, indices);
    });
  }

  /// With no branch between the unrolled iterations, the driver can start all their loads at once.
  void add_whole_tile() {
    const Expr iteration = code_.module().add_variable("iteration", nest_.position_type());
    Block body = iteration_of_tile(iteration);
    if (lanes_ == 1 && gains_by_prefetch(code_.module(), body)) return add_with_prefetches();
    Stmt::Loop& loop =
        code_.for_loop(iteration, nest_.number(0), nest_.number(per_item_), nest_.number(1), std::move(body))
            .loop;
    loop.unroll = true;
    loop.lanes = lanes_;
  }

  void add_with_prefetches() {
    std::vector<Block> iterations;
    for (std::int64_t iteration = 0; iteration < per_item_; ++iteration)
      code_.append(take_prefetches(code_.module(),
                                   iterations.emplace_back(iteration_of_tile(nest_.number(iteration)))));
    for (Block& rest : iterations) code_.append(std::move(rest));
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
  std::optional<Coalescing> coalescing_;
  int lanes_;
  std::int64_t per_item_;
  /// The axis along which a work-item takes several indices, `step_` apart.
  std::size_t tiled_;
  std::int64_t step_;
  /// Some array lies the other way, so a group takes a block that is compact along both axes.
  bool transposes_;
  /// The work-item's first index along each axis.
  std::vector<Expr> first_;
};

}  // namespace

Schedule schedule_for_gpu(Module& module, Assumptions& assumptions, const ScheduleOptions& options) {
  return GpuSchedule(module, assumptions, options).run();
}

}  // namespace pyker::ir
