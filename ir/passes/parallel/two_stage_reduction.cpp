#include <fmt/core.h>

#include <algorithm>

#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/parallel/privatisation.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using InputKind = abi::Input::Kind;

/// The work-items of one part. A GPU's schedule has a multiple of either number.
std::int64_t group_size_for(abi::Target target, Assumptions& assumptions) {
  if (target != abi::Target::Gpu) return 1;
  return assumptions.assume(binary(Op::GreaterEqual, input({InputKind::MaxGroupSize}), integer(256))) ? 256
                                                                                                      : 64;
}

class TwoStageReduction {
 public:
  TwoStageReduction(Module& module, abi::Target target, Assumptions& assumptions)
      : module_(module),
        code_(module, module.span),
        group_size_(group_size_for(target, assumptions)),
        bins_(module, group_size_, assumptions) {}

  std::string run() {
    if (module_.reductions.empty() && bins_.empty()) return {};
    const Expr tiles = named(over(module_.global_size[0], integer(group_size_)), "tiles");
    const Expr parts = named(count_parts(tiles), "part_count");
    const Expr part = code_.let("part", work_item(group_size_ > 1 ? Query::GroupId : Query::GlobalId, 0));
    local_id_ = group_size_ > 1 ? code_.let("local_id", work_item(Query::LocalId, 0)) : integer(0);
    for (Reduction& reduction : module_.reductions) start(reduction);
    bins_.clear(code_, local_id_);
    if (!bins_.empty()) add_barrier();

    const Expr tile = module_.add_variable("tile", DType::Int64);
    Block body = code_.capture([&] { add_tile(tile); });
    // A GPU's groups move through memory side by side, and a core keeps to one stretch of it.
    const auto border = [&](const Expr& number) { return over(times(number, tiles), parts); };
    const Expr first = group_size_ > 1 ? part : border(part);
    const Expr stop = group_size_ > 1 ? tiles : code_.let("last_tile", border(plus(part, integer(1))));
    code_.for_loop(tile, first, stop, group_size_ > 1 ? parts : integer(1), std::move(body)).loop = {1, true};

    if (!bins_.empty()) add_barrier();
    bins_.add_to_arrays(code_, local_id_);
    store_totals(part, parts);
    module_.body = code_.finish();
    module_.global_size = {times(parts, integer(group_size_))};
    module_.local_size = {integer(group_size_)};
    const char* owner = group_size_ > 1 ? "group" : "item";
    if (bins_.empty())
      return fmt::format("Each {} takes a part of the loop, as the first stage of the reduction.", owner);
    return fmt::format("Each {} takes a part of the loop, and has private bins for {}.", owner,
                       bins_.names());
  }

 private:
  struct Total {
    const Reduction* reduction = nullptr;
    std::vector<Expr> values;
    /// The current tile's share of a sum of floats, and how much too large the total is.
    Expr run;
    Expr excess;
  };

  Expr count_parts(Expr parts) const {
    if (!module_.reductions.empty())
      parts = binary(Op::Min, parts, input({InputKind::Shape, module_.partials, 1}));
    if (bins_.empty()) return parts;
    return binary(Op::Min, parts, times(input({InputKind::ComputeUnits}), integer(group_size_ > 1 ? 8 : 16)));
  }

  void add_barrier() {
    if (group_size_ > 1) code_.add(Kind::Barrier, {}, kLocalFence);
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

  void add_tile(const Expr& tile) {
    const Expr item = plus(times(tile, integer(group_size_)), local_id_);
    rewrite_nodes(module_.body,
                  [&](const Expr& node) { return node->kind == Node::Kind::WorkItem ? item : node; });
    for (const Total& total : totals_) {
      if (total.run) code_.assign(total.run, identity_of(*total.reduction)[0]);
    }
    code_.rebuild(take_body_as_iteration(module_), [&](Stmt&& stmt) {
      if (stmt.kind != Kind::Contribute) return code_.append(std::move(stmt));
      const Reduction& reduction = module_.reductions[stmt.id];
      combine_into(reduction.running, reduction, std::move(stmt.values));
    });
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
    code_.assign(total.excess, select(call("isfinite", {excess}), excess, real(0, element_of(sum))));
    code_.assign(sum, next);
  }

  /// Leaves the group's total with its first work-item.
  void reduce_in_group(const Total& total) {
    std::map<DType, std::size_t> taken;
    std::vector<int> buffers;
    for (const DType type : total.reduction->types) {
      std::vector<int>& spare = exchanges_[type];
      if (taken[type] == spare.size())
        spare.push_back(module_.add_buffer("exchange", type, Buffer::Space::Local, integer(group_size_)));
      buffers.push_back(spare[taken[type]++]);
    }
    const auto slot = [&](std::size_t index, const Expr& local_id) {
      return load(buffers[index], total.values[index]->type, {local_id, integer(1)});
    };
    const Expr half = code_.let("distance", integer(group_size_ / 2));
    const Expr is_low = binary(Op::Less, local_id_, half);
    code_.while_loop(binary(Op::Greater, half, integer(0)), code_.capture([&] {
      const Expr gives =
          binary(Op::And, unary(Op::Not, is_low), binary(Op::Less, local_id_, plus(half, half)));
      code_.branch(gives, code_.capture([&] {
        for (std::size_t index = 0; index < buffers.size(); ++index)
          code_.store(slot(index, local_id_), total.values[index]);
      }));
      add_barrier();
      code_.branch(is_low, code_.capture([&] {
        std::vector<Expr> given(buffers.size());
        for (std::size_t index = 0; index < buffers.size(); ++index)
          given[index] = slot(index, plus(local_id_, half));
        combine_into(total.values, *total.reduction, std::move(given));
      }));
      code_.assign(half, over(half, integer(2)));
    }));
    // The next reduction uses the same memory.
    if (&total != &totals_.back()) add_barrier();
  }

  void store_totals(const Expr& part, const Expr& parts) {
    if (totals_.empty()) return;
    for (const Total& total : totals_) {
      if (total.run) code_.assign(total.values[0], binary(Op::Subtract, total.values[0], total.excess));
      if (group_size_ > 1) reduce_in_group(total);
    }
    code_.branch(binary(Op::Equal, local_id_, integer(0)), code_.capture([&] {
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
  std::int64_t group_size_;
  PrivatisedBins bins_;
  Expr local_id_;
  std::vector<Total> totals_;
  std::map<DType, std::vector<int>> exchanges_;
};

}  // namespace

std::string reduce_in_two_stages(Module& module, abi::Target target, Assumptions& assumptions) {
  return TwoStageReduction(module, target, assumptions).run();
}

}  // namespace pyker::ir
