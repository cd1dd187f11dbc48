#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/passes/schedule/parallel_nest.h"
#include "ir/passes/schedule/schedule.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::Vectorisation;

class CpuSchedule {
 public:
  CpuSchedule(Module& module, Assumptions& assumptions)
      : nest_(module, assumptions), code_(module, module.span), assumptions_(assumptions) {}

  Schedule run(const ScheduleOptions& options) {
    lanes_ = choose_lanes(options, nest_.total);
    const bool tiles = lanes_ == 1 && code_.module().reductions.empty() && nest_.transposes();
    const Expr items = tiles ? add_tiles() : add_chunk(nest_.total);
    Module& module = code_.module();
    module.body = code_.finish();
    module.global_size = {items};
    // PoCL compiles again for each local size, and a group is one thread's work anyway.
    module.local_size = {integer(1)};
    return {summary(tiles), other_widths()};
  }

 private:
  std::string summary(bool tiles) const {
    const std::string& name = nest_.name_of(nest_.axes[0]);
    if (tiles)
      return fmt::format("Regrouped into tiles over {} and {}, since arrays lie both ways.",
                         nest_.name_of(nest_.axes[1]), name);
    return fmt::format(
        "Regrouped into contiguous chunks along {}, several for each core{}.", name,
        lanes_ > 1 ? fmt::format("; {} indices run at once, in vector lanes (SIMD)", lanes_) : "");
  }

  std::vector<int> other_widths() const {
    if (!lanes_change_nothing_) return {};
    std::vector<int> widths{1, 8, 16};
    std::erase(widths, lanes_);
    return widths;
  }

  /// These two give the number of work-items.
  Expr add_chunk(const Expr& total) {
    const Expr lanes = integer(lanes_);
    const Expr chunk = named(times(over_rounding_up(chunk_length(total), lanes), lanes), "chunk");
    const Expr position =
        code_.let("position", times(nest_.narrow(work_item(Query::GlobalId, 0)), nest_.narrow(chunk)));
    const Expr stop = code_.let(
        "stop", binary(Op::Min, plus(position, nest_.narrow(chunk)), nest_.narrow(named(total, "total"))));
    if (nest_.axes.size() == 1) {
      const Expr begin = nest_.narrow(nest_.axes[0].begin);
      add_run(plus(begin, position), plus(begin, stop), {nullptr});
    } else {
      code_.while_loop(binary(Op::Less, position, stop), code_.capture([&] { add_row(position, stop); }));
    }
    return over_rounding_up(total, chunk);
  }

  /// A work-item takes a band of rows, a few columns at a time, so that it uses up each cache line it loads.
  Expr add_tiles() {
    constexpr std::int64_t kRows = 256;
    constexpr std::int64_t kBandColumns = 64;
    // With a stride that is a power of two, a cache holds only so many of the lines.
    constexpr std::int64_t kColumns = 8;
    const auto& axes = nest_.axes;
    const Expr across = named(over_rounding_up(axes[0].count, integer(kBandColumns)), "across");
    const Expr down = named(over_rounding_up(axes[1].count, integer(kRows)), "down");
    const Expr item = code_.let("item", nest_.narrow(work_item(Query::GlobalId, 0)));
    const Expr band = code_.let("band", over(item, nest_.narrow(across)));
    const auto share = [&](const ParallelNest::Axis& axis, const Expr& number, std::int64_t length) {
      const Expr first =
          code_.let("first", plus(nest_.narrow(axis.begin), times(number, nest_.number(length))));
      return std::pair(first, code_.let("stop", binary(Op::Min, plus(first, nest_.number(length)),
                                                       nest_.narrow(axis.end))));
    };
    const auto columns = share(axes[0], modulo(item, nest_.narrow(across)), kBandColumns);
    const auto rows = share(axes[1], modulo(band, nest_.narrow(down)), kRows);
    Module& module = code_.module();
    const Expr column = module.add_variable("column", nest_.position_type());
    std::vector<Expr> indices{nullptr, module.add_variable(nest_.name_of(axes[1]), nest_.position_type())};
    if (axes.size() == 3)
      indices.push_back(code_.let(nest_.name_of(axes[2]),
                                  plus(nest_.narrow(axes[2].begin), over(band, nest_.narrow(down)))));
    Block tile = code_.capture([&] {
      const Expr end =
          code_.let("end", binary(Op::Min, plus(column, nest_.number(kColumns)), columns.second));
      code_.for_loop(indices[1], rows.first, rows.second, nest_.number(1),
                     code_.capture([&] { add_run(column, end, indices); }));
    });
    code_.for_loop(column, columns.first, columns.second, nest_.number(kColumns), std::move(tile)).loop = {
        1, true};
    return times(times(across, down), axes.size() == 3 ? axes[2].count : integer(1));
  }

  /// The SIMD width, or 1. No device has a say in it, and so none has in the order of a sum.
  int choose_lanes(const ScheduleOptions& options, const Expr& total) {
    if (options.vectorisation == Vectorisation::Never) return 1;
    const Module& module = code_.module();
    const Stmt loop = nest_.sample_loop(0);
    if (!can_vectorise(module, loop)) return 1;
    const bool has_maths = any_node(loop.body, is_inexact);
    // A maths function is a long chain of steps, and a second vector fills its waits.
    const int lanes =
        options.target.simd_width / (uses_doubles(loop) && (!has_maths || nest_.combines()) ? 2 : 1);
    lanes_change_nothing_ = !nest_.combines() && !has_maths;
    if (options.width != 0) return options.width;
    if (options.vectorisation == Vectorisation::IfLegal) return lanes;
    // Short rows would leave lanes idle, and few iterations cores.
    const Expr is_large = binary(Op::And, binary(Op::GreaterEqual, nest_.axes[0].count, integer(lanes)),
                                 binary(Op::GreaterEqual, total, integer(256)));
    return is_worth_vectorising(module, loop, options.target) && assumptions_.assume(is_large) ? lanes : 1;
  }

  std::int64_t least_chunk() const {
    // Less work than this is done before another thread has woken.
    constexpr std::int64_t kLeastWork = 1 << 14;
    return kLeastWork / (nest_.work() + 1) + 1;
  }

  Expr chunk_length(const Expr& total) const {
    if (const auto& reductions = code_.module().reductions; !reductions.empty()) {
      const bool adds_floats = std::ranges::any_of(reductions, [](const Reduction& each) {
        return each.op == AtomicOp::Add && abi::is_float(each.types[0]);
      });
      const Expr share = binary(Op::Max, over_rounding_up(total, integer(256)), integer(least_chunk()));
      // A longer run would add floats less accurately than NumPy, and the number of cores must change no sum.
      return binary(Op::Min, share, integer(adds_floats ? 128 : 4096));
    }
    constexpr std::int64_t kChunksPerCore = 64;
    // Long chunks start on a cache line, so that no two threads write to one.
    constexpr std::int64_t kAlignment = 64;
    const Expr share =
        over_rounding_up(total, times(input({abi::Input::Kind::ComputeUnits}), integer(kChunksPerCore)));
    const Expr length = binary(Op::Max, share, integer(least_chunk()));
    return select(binary(Op::Less, length, integer(4 * kAlignment)), length,
                  times(over_rounding_up(length, integer(kAlignment)), integer(kAlignment)));
  }

  /// The part of the chunk that lies in the row of `position`, which then moves on.
  void add_row(const Expr& position, const Expr& stop) {
    const auto& axes = nest_.axes;
    const Expr width = nest_.narrow(axes[0].count);
    const Expr row = code_.let("row", over(position, width));
    const Expr column = code_.let("column", minus(position, times(row, width)));
    const Expr length = code_.let("run", binary(Op::Min, minus(width, column), minus(stop, position)));
    code_.assign(position, plus(position, length));
    std::vector<Expr> indices{nullptr};
    const auto add_index = [&](const Expr& offset) {
      const ParallelNest::Axis& axis = axes[indices.size()];
      indices.push_back(code_.let(nest_.name_of(axis), plus(nest_.narrow(axis.begin), offset)));
    };
    add_index(axes.size() == 3 ? modulo(row, nest_.narrow(axes[1].count)) : row);
    if (axes.size() == 3) add_index(over(row, nest_.narrow(axes[1].count)));
    const Expr first = plus(nest_.narrow(axes[0].begin), column);
    add_run(first, plus(first, length), std::move(indices));
  }

  /// The fastest index goes from `begin` up to `end`; `indices` has the others, after a place for it.
  void add_run(const Expr& begin, const Expr& end, std::vector<Expr> indices) {
    if (!nest_.has_interior) return add_interior_loop(begin, end, std::move(indices));
    const ParallelNest::Axis& fastest = nest_.axes[0];
    Expr row_is_inside = boolean(true);
    for (std::size_t place = 1; place < indices.size(); ++place) {
      row_is_inside =
          binary(Op::And, row_is_inside, nest_.inside(nest_.axes[place], indices[place], indices[place]));
    }
    const auto clamp = [&](const Expr& limit, const char* suffix, const Expr& lowest) {
      return binary(
          Op::Min, binary(Op::Max, nest_.narrow(named(limit, nest_.name_of(fastest) + suffix)), lowest), end);
    };
    const Expr inner_begin =
        code_.let("inner_begin", select(row_is_inside, clamp(fastest.interior_begin, "_from", begin), end));
    const Expr inner_end = code_.let("inner_end", clamp(fastest.interior_end, "_to", inner_begin));
    add_interior_loop(inner_begin, inner_end, indices);

    // One loop goes over the border on both sides, so that the checked body is there only once.
    const Expr skipped = code_.let("skipped", minus(inner_end, inner_begin));
    const Expr border = code_.module().add_variable("border", nest_.position_type());
    Block body = code_.capture([&] {
      indices[0] = code_.let(nest_.name_of(fastest),
                             select(binary(Op::Less, border, inner_begin), border, plus(border, skipped)));
      nest_.add_body(code_, indices);
    });
    code_.for_loop(border, begin, minus(end, skipped), nest_.number(1), std::move(body));
  }

  void add_interior_loop(const Expr& begin, const Expr& end, std::vector<Expr> indices) {
    indices[0] = code_.module().add_variable(nest_.name_of(nest_.axes[0]), nest_.position_type());
    Block body = code_.capture([&] { nest_.add_interior(code_, indices); });
    code_.for_loop(indices[0], begin, end, nest_.number(1), std::move(body)).loop.lanes = lanes_;
  }

  ParallelNest nest_;
  Builder code_;
  Assumptions& assumptions_;
  int lanes_ = 1;
  bool lanes_change_nothing_ = false;
};

}  // namespace

Schedule schedule_for_cpu(Module& module, Assumptions& assumptions, const ScheduleOptions& options) {
  return CpuSchedule(module, assumptions).run(options);
}

}  // namespace pyker::ir
