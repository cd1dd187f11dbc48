#include "ir/passes/parallel/two_stage_reduction.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/builder.h"
#include "ir/passes/parallel/privatisation.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using InputKind = abi::Input::Kind;

/// The items of one part. A GPU's schedule has a multiple of either number.
std::int64_t lanes_for(abi::Target target, Assumptions& assumptions) {
  if (target != abi::Target::Gpu) return 1;
  return assumptions.assume(binary(Op::GreaterEqual, input({InputKind::MaxGroupSize}), integer(256))) ? 256
                                                                                                      : 64;
}

class Splitter {
 public:
  Splitter(Module& module, abi::Target target, Assumptions& assumptions)
      : module_(module),
        code_(module, module.span),
        lanes_(lanes_for(target, assumptions)),
        bins_(module, lanes_, assumptions) {}

  std::string run() {
    if (module_.reductions.empty() && bins_.empty()) return {};
    const Expr tiles = named(over(module_.global_size[0], integer(lanes_)), "tiles");
    const Expr parts = named(count_parts(tiles), "parts");
    const Expr part = code_.let("part", work_item(lanes_ > 1 ? Query::GroupId : Query::GlobalId, 0));
    lane_ = lanes_ > 1 ? code_.let("lane", work_item(Query::LocalId, 0)) : integer(0);
    for (Reduction& reduction : module_.reductions) start(reduction);
    bins_.clear(code_, lane_);
    if (!bins_.empty()) wait_for_lanes();

    const Expr tile = module_.add_variable("tile", DType::Int64);
    Block body = code_.capture([&] { add_tile(tile); });
    // A GPU's groups move through memory side by side, and a core keeps to one stretch of it.
    const auto border = [&](const Expr& number) { return over(times(number, tiles), parts); };
    const Expr first = lanes_ > 1 ? part : border(part);
    const Expr stop = lanes_ > 1 ? tiles : code_.let("last_tile", border(plus(part, integer(1))));
    code_.for_loop(tile, first, stop, lanes_ > 1 ? parts : integer(1), std::move(body)).loop = {1, true};

    if (!bins_.empty()) wait_for_lanes();
    bins_.add_to_arrays(code_, lane_);
    store_totals(part, parts);
    module_.body = code_.finish();
    module_.global_size = {times(parts, integer(lanes_))};
    module_.local_size = {integer(lanes_)};
    const char* owner = lanes_ > 1 ? "group" : "item";
    if (bins_.empty()) return fmt::format("Each {} takes a part of the loop, and reduces it apart.", owner);
    return fmt::format("Each {} takes a part of the loop, and has private bins for {}.", owner,
                       bins_.names());
  }

 private:
  struct Total {
    const Reduction* reduction = nullptr;
    std::vector<Expr> values;
    /// For a sum of floats: that of the current tile, and how much too large the total is.
    Expr run;
    Expr excess;
  };

  Expr count_parts(Expr parts) const {
    if (!module_.reductions.empty())
      parts = binary(Op::Min, parts, input({InputKind::Shape, module_.partials, 1}));
    if (bins_.empty()) return parts;
    return binary(Op::Min, parts, times(input({InputKind::ComputeUnits}), integer(lanes_ > 1 ? 8 : 16)));
  }

  void wait_for_lanes() {
    if (lanes_ > 1) code_.add(Kind::Barrier, {}, kLocalFence);
  }

  void start(Reduction& reduction) {
    Total& total = totals_.emplace_back(Total{&reduction});
    for (const Expr& identity : identity_of(reduction))
      total.values.push_back(code_.let(reduction.name, identity));
    reduction.running = total.values;
    const DType type = reduction.types[0];
    if (reduction.kind != Reduction::Kind::Fold || reduction.op != AtomicOp::Add || !abi::is_float(type))
      return;
    total.run = module_.add_variable(reduction.name + "_run", type);
    reduction.running = {total.run};
    total.excess = code_.let(reduction.name + "_excess", real(0, type));
  }

  void combine_into(const std::vector<Expr>& variables, const Reduction& reduction,
                    std::vector<Expr> values) {
    const auto keep = [&](Expr& value) {
      if (!value->operands.empty()) value = code_.let("value", value);
    };
    if (reduction.op != AtomicOp::Add || values.size() > 1) std::ranges::for_each(values, keep);
    values = combined(reduction, variables, values);
    if (values.size() > 1) std::ranges::for_each(values, keep);
    for (std::size_t index = 0; index < values.size(); ++index) code_.assign(variables[index], values[index]);
  }

  void add_statements(Block block, int label) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Return) {
        code_.add(Kind::Leave, {}, label);
      } else if (stmt.kind == Kind::Contribute) {
        const Reduction& reduction = module_.reductions[stmt.id];
        combine_into(reduction.running, reduction, std::move(stmt.values));
      } else {
        stmt.body = code_.capture([&] { add_statements(std::move(stmt.body), label); });
        stmt.orelse = code_.capture([&] { add_statements(std::move(stmt.orelse), label); });
        code_.append(std::move(stmt));
      }
    }
  }

  void add_tile(const Expr& tile) {
    const Expr item = plus(times(tile, integer(lanes_)), lane_);
    rewrite_nodes(module_.body,
                  [&](const Expr& node) { return node->kind == Node::Kind::WorkItem ? item : node; });
    for (const Total& total : totals_) {
      if (total.run) code_.assign(total.run, identity_of(*total.reduction)[0]);
    }
    const int label = module_.add_label();
    code_.scope(label, code_.capture([&] { add_statements(std::move(module_.body), label); }));
    for (const Total& total : totals_) {
      if (total.run) add_run(total);
    }
  }

  /// Kahan's sum, so that the error does not grow with the number of tiles.
  void add_run(const Total& total) {
    const Expr& sum = total.values[0];
    const Expr step = code_.let("step", binary(Op::Subtract, total.run, total.excess));
    const Expr next = code_.let("next", binary(Op::Add, sum, step));
    const Expr excess = code_.let("excess", binary(Op::Subtract, binary(Op::Subtract, next, sum), step));
    code_.assign(total.excess, select(call(builtin("isfinite"), {excess}), excess, real(0, element_of(sum))));
    code_.assign(sum, next);
  }

  /// Leaves the group's total with lane 0.
  void combine_lanes(const Total& total) {
    std::map<DType, std::size_t> taken;
    std::vector<int> buffers;
    for (const DType type : total.reduction->types) {
      std::vector<int>& spare = exchanges_[type];
      if (taken[type] == spare.size())
        spare.push_back(module_.add_buffer("exchange", type, Buffer::Space::Local, integer(lanes_)));
      buffers.push_back(spare[taken[type]++]);
    }
    const auto slot = [&](std::size_t index, const Expr& lane) {
      return load(buffers[index], total.values[index]->type, {lane, integer(1)});
    };
    const Expr half = code_.let("half_lanes", integer(lanes_ / 2));
    const Expr is_low = binary(Op::Less, lane_, half);
    code_.while_loop(binary(Op::Greater, half, integer(0)), code_.capture([&] {
      const Expr gives = binary(Op::And, unary(Op::Not, is_low), binary(Op::Less, lane_, plus(half, half)));
      code_.branch(gives, code_.capture([&] {
        for (std::size_t index = 0; index < buffers.size(); ++index)
          code_.store(slot(index, lane_), total.values[index]);
      }));
      wait_for_lanes();
      code_.branch(is_low, code_.capture([&] {
        std::vector<Expr> given(buffers.size());
        for (std::size_t index = 0; index < buffers.size(); ++index)
          given[index] = slot(index, plus(lane_, half));
        combine_into(total.values, *total.reduction, std::move(given));
      }));
      code_.assign(half, over(half, integer(2)));
    }));
    // The next reduction uses the same memory.
    if (&total != &totals_.back()) wait_for_lanes();
  }

  void store_totals(const Expr& part, const Expr& parts) {
    if (totals_.empty()) return;
    for (const Total& total : totals_) {
      if (total.run) code_.assign(total.values[0], binary(Op::Subtract, total.values[0], total.excess));
      if (lanes_ > 1) combine_lanes(total);
    }
    code_.branch(binary(Op::Equal, lane_, integer(0)), code_.capture([&] {
      code_.branch(binary(Op::Equal, part, integer(0)),
                   code_.capture([&] { code_.store(partial_result(module_, 0, part), parts); }));
      int row = 1;
      for (const Total& total : totals_) {
        for (const Expr& value : total.values)
          code_.store(partial_result(module_, row++, part), to_word(value));
      }
    }));
  }

  Module& module_;
  Builder code_;
  std::int64_t lanes_;
  PrivatisedBins bins_;
  Expr lane_;
  std::vector<Total> totals_;
  std::map<DType, std::vector<int>> exchanges_;
};

}  // namespace

std::string reduce_in_two_stages(Module& module, abi::Target target, Assumptions& assumptions) {
  return Splitter(module, target, assumptions).run();
}

}  // namespace pyker::ir
