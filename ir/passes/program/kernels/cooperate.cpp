#include "ir/passes/program/kernels/cooperate.h"

#include "ir/analysis/program/effects.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// So many work-items combine a reduction's values, and then each combines theirs.
constexpr std::int64_t kCombiners = 16;

bool loads(const Block& block) {
  return any_node(block, [](const Expr& node) { return node->kind == Node::Kind::Load; });
}

std::map<int, int> reads_in(const Block& block) {
  std::map<int, int> counts;
  for_each_node(block, [&](const Expr& node) {
    if (is_variable(node)) ++counts[node->id];
  });
  return counts;
}

class Cooperation {
 public:
  Cooperation(Module& kernel, const Block& block, std::int64_t group_size)
      : kernel_(kernel), code_(kernel, kernel.span), group_size_(group_size), reads_(reads_in(block)), assignments_(count_assignments(block)) {}

  Block run(Block block) {
    item_ = code_.let("item", work_item(Query::LocalId, 0));
    add(std::move(block));
    Block result = code_.finish();
    serialise_nests(kernel_, result);
    lower_accumulations(kernel_, result);
    return result;
  }

 private:
  void add_barrier() {
    code_.add(Kind::Barrier, {}, kLocalFence | kGlobalFence);
    has_loaded_ = has_stored_ = false;
  }

  /// Orders what is about to be done after what other work-items have done.
  void prepare_for(bool will_load, bool will_store) {
    if ((has_stored_ && (will_load || will_store)) || (has_loaded_ && will_store)) add_barrier();
    has_loaded_ = has_loaded_ || will_load;
    has_stored_ = has_stored_ || will_store;
  }

  /// Local memory that each use may have again.
  int exchange(DType type, std::size_t number, std::int64_t length) {
    const auto [known, is_new] = exchanges_.try_emplace({type, number, length});
    if (is_new) known->second = kernel_.add_buffer("exchange", type, Buffer::Space::Local, integer(length));
    return known->second;
  }

  void add_serial_run(Block run) {
    if (!any_stmt(run, is_write)) {
      prepare_for(loads(run), false);
      return code_.append(std::move(run));
    }
    std::vector<Expr> handed_on;
    std::map<int, int> own_reads = reads_in(run);
    for (const auto& [id, count] : count_assignments(run)) {
      if (reads_[id] > own_reads[id] || assignments_[id] > count) handed_on.push_back(variable(id, kernel_.variables[id].type));
    }
    const auto slot = [&](std::size_t place) { return load(exchange(DType::Int64, place, 1), DType::Int64, {}); };
    std::optional<Stmt> check;
    for_each_stmt(run, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Check) check = stmt;
    });
    prepare_for(true, true);
    code_.branch(binary(Op::Equal, item_, integer(0)), code_.capture([&] {
      if (check) code_.store(slot(handed_on.size()), integer(0));
      code_.append(std::move(run));
      for (std::size_t place = 0; place < handed_on.size(); ++place) code_.store(slot(place), to_word(handed_on[place]));
      if (check) code_.store(slot(handed_on.size()), integer(1));
    }));
    if (handed_on.empty() && !check) return;
    prepare_for(true, false);
    if (check) {
      // What follows may rely on the checks having passed. The first item has reported the error by now.
      check->values = {binary(Op::NotEqual, slot(handed_on.size()), integer(0))};
      code_.append(std::move(*check));
    }
    for (std::size_t place = 0; place < handed_on.size(); ++place) code_.assign(handed_on[place], from_word(slot(place), element_of(handed_on[place])));
  }

  /// Combines the items' `shares` into their totals, in every item.
  void add_reductions(const std::vector<std::pair<Expr, AtomicOp>>& totals, const Substitution& shares) {
    const auto at = [&](std::size_t row, std::int64_t length, const Expr& place) {
      const DType type = element_of(totals[row].first);
      return load(exchange(type, row, length), type, {place, integer(1)});
    };
    const std::int64_t combiners = std::min(kCombiners, group_size_);
    const auto combine = [&](const std::function<Expr(std::size_t)>& target, std::int64_t length, const Expr& first, std::int64_t step) {
      const Expr place = kernel_.add_variable("place", DType::Int64);
      code_.for_loop(place, integer(0), integer(length / step), integer(1), code_.capture([&] {
        for (std::size_t row = 0; row < totals.size(); ++row)
          code_.accumulate(target(row), totals[row].second, at(row, length, plus(first, times(place, integer(step)))));
      })).loop.unroll = true;
    };
    for (std::size_t row = 0; row < totals.size(); ++row) code_.store(at(row, group_size_, item_), shares.at(totals[row].first->id));
    add_barrier();
    code_.branch(binary(Op::Less, item_, integer(combiners)), code_.capture([&] {
      std::vector<Expr> sums;
      for (const auto& [total, op] : totals) sums.push_back(code_.let("part", identity_of(op, element_of(total))));
      combine([&](std::size_t row) { return sums[row]; }, group_size_, item_, combiners);
      for (std::size_t row = 0; row < totals.size(); ++row) code_.store(at(row, combiners, item_), sums[row]);
    }));
    // The next reduction stores to the second array only after its own first barrier.
    add_barrier();
    combine([&](std::size_t row) { return totals[row].first; }, combiners, integer(0), 1);
  }

  void add_nest(Stmt nest) {
    prepare_for(loads({nest}), any_stmt(nest.body, is_write));
    const auto totals = outer_totals(nest.body);
    Substitution shares;
    for (const auto& [total, op] : totals) shares[total->id] = code_.let("share", identity_of(op, element_of(total)));
    for_each_stmt(nest.body, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Accumulate && shares.contains(stmt.targets[0]->id)) stmt.targets[0] = shares[stmt.targets[0]->id];
    });
    const std::vector<Expr> lengths = transformed(lengths_of(nest), [&](const Expr& length) {
      const Expr count = binary(Op::Max, length, integer(0));
      return count->uniform ? count : code_.let("length", count);
    });
    Expr count = lengths[0];
    for (const Expr& length : std::span(lengths).subspan(1)) count = times(count, length);
    const Expr position = kernel_.add_variable("position", DType::Int64);
    code_.for_loop(position, item_, count, integer(group_size_), code_.capture([&] {
      assign_indices(code_, nest.targets, lengths, position);
      code_.append(std::move(nest.body));
    })).loop = {1, true};
    if (!totals.empty()) add_reductions(totals, shares);
  }

  void add(Block block) {
    Block run;
    for (Stmt& stmt : block) {
      const bool has_nest = stmt.kind == Kind::Parallel || contains(stmt.body, Kind::Parallel) || contains(stmt.orelse, Kind::Parallel);
      if (!has_nest && !has_exit({&stmt, 1})) {
        run.push_back(std::move(stmt));
        continue;
      }
      add_serial_run(std::exchange(run, {}));
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_nest(std::move(stmt));
      } else {
        add_compound(std::move(stmt));
      }
    }
    add_serial_run(std::move(run));
  }

  void add_compound(Stmt stmt) {
    const Block whole{stmt};
    prepare_for(std::ranges::any_of(stmt.values, [](const Expr& value) { return contains(value, Node::Kind::Load); }), false);
    // Any part of it may have run last, before its own start or its end.
    const bool may_have_loaded = has_loaded_ || loads(whole);
    const bool may_have_stored = has_stored_ || any_stmt(whole, is_write);
    const std::pair before = is_loop(stmt) ? std::pair(may_have_loaded, may_have_stored) : std::pair(has_loaded_, has_stored_);
    for (Block* inner : {&stmt.body, &stmt.orelse}) {
      std::tie(has_loaded_, has_stored_) = before;
      *inner = code_.capture([&] { add(std::move(*inner)); });
    }
    code_.append(std::move(stmt));
    has_loaded_ = may_have_loaded;
    has_stored_ = may_have_stored;
  }

  Module& kernel_;
  Builder code_;
  std::int64_t group_size_;
  std::map<int, int> reads_;
  std::map<int, int> assignments_;
  Expr item_;
  std::map<std::tuple<DType, std::size_t, std::int64_t>, int> exchanges_;
  /// By any work-item, since the last barrier.
  bool has_loaded_ = false;
  bool has_stored_ = false;
};

}  // namespace

Block cooperate(Module& kernel, Block block, std::int64_t group_size) {
  Cooperation cooperation(kernel, block, group_size);
  return cooperation.run(std::move(block));
}

}  // namespace pyker::ir
