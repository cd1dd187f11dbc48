#include "ir/passes/program/kernels/cooperate.h"

#include <limits>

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
constexpr std::int64_t kMostPolls = std::int64_t{1} << 27;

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
  Cooperation(Module& kernel, const Block& block, std::int64_t group_size, std::optional<MeetingPlace> place)
      : kernel_(kernel),
        code_(kernel, kernel.span),
        group_size_(group_size),
        place_(std::move(place)),
        reads_(reads_in(block)),
        assignments_(count_assignments(block)) {}

  Block run(Block block) {
    item_ = code_.let("item", work_item(Query::LocalId, 0));
    number_ = place_ ? code_.let("number", work_item(Query::GlobalId, 0)) : item_;
    groups_ = place_ ? input({abi::Input::Kind::GroupCount}) : integer(1);
    if (place_) patience_ = code_.let("patience", integer(kMostPolls));
    add(std::move(block));
    Block result = code_.finish();
    serialise_nests(kernel_, result);
    lower_accumulations(kernel_, result);
    // `restrict` would let a driver move accesses across a barrier.
    for (Buffer& buffer : kernel_.buffers)
      buffer.exclusive = buffer.exclusive && buffer.space == Buffer::Space::Private;
    return result;
  }

 private:
  Expr has_other_groups() const { return binary(Op::Greater, groups_, integer(1)); }
  void add_group_barrier() { code_.add(Kind::Barrier, {}, kLocalFence | kGlobalFence); }

  Expr add_atomically(const Expr& element, const Expr& term) {
    const Expr old = kernel_.add_variable("count", DType::Int64);
    code_.add(Kind::Atomic, {element, term}, static_cast<int>(AtomicOp::Add)).targets = {old};
    return old;
  }

  /// The terms of all groups add up to 2**63, so the last to arrive flips the sign, and leaves the rest as it
  /// was.
  void meet_other_groups() {
    code_.add(Kind::Fence, {}, kDeviceFence);
    const Expr first_term =
        plus(minus(integer(std::numeric_limits<std::int64_t>::max()), groups_), integer(2));
    const Expr before = add_atomically(
        place_->arrivals, select(binary(Op::Equal, number_, integer(0)), first_term, integer(1)));
    const Expr polls = code_.let("polls", integer(0));
    code_.while_loop(boolean(true), code_.capture([&] {
      const Expr now = add_atomically(place_->arrivals, integer(0));
      code_.jump_if(binary(Op::Less, binary(Op::BitXor, before, now), integer(0)), Kind::Break);
      code_.assign(polls, plus(polls, integer(1)));
      code_.branch(binary(Op::Greater, polls, patience_), code_.capture([&] {
        code_.store(place_->gave_up, integer(1));
        code_.assign(patience_, integer(0));
        code_.add(Kind::Break);
      }));
    }));
    code_.add(Kind::Fence, {}, kDeviceFence);
  }

  void add_barrier() {
    add_group_barrier();
    code_.branch(has_other_groups(), code_.capture([&] {
      if (!place_) return;
      code_.branch(binary(Op::Equal, item_, integer(0)), code_.capture([&] { meet_other_groups(); }));
      add_group_barrier();
    }));
    has_loaded_ = has_stored_ = false;
  }

  /// Orders what is about to be done after what other work-items have done.
  void prepare_for(bool will_load, bool will_store) {
    if ((has_stored_ && (will_load || will_store)) || (has_loaded_ && will_store)) add_barrier();
    has_loaded_ = has_loaded_ || will_load;
    has_stored_ = has_stored_ || will_store;
  }

  /// Memory that each use may have again.
  int exchange(DType type, std::size_t number, std::int64_t length,
               Buffer::Space space = Buffer::Space::Local) {
    const auto [known, is_new] = exchanges_.try_emplace({type, number, length, space});
    if (is_new) known->second = kernel_.add_buffer("exchange", type, space, integer(length));
    return known->second;
  }

  /// Where the first item leaves a word for the others.
  void hand_on(std::size_t number, const Expr& word) {
    code_.store(load(exchange(DType::Int64, number, 1), DType::Int64, {}), word);
    if (place_) code_.branch(has_other_groups(), code_.capture([&] { code_.store(far_word(number), word); }));
  }
  Expr far_word(std::size_t number) {
    return load(exchange(DType::Int64, number, 1, Buffer::Space::Scratch), DType::Int64, {});
  }
  Expr handed_word(std::size_t number) {
    const Expr near = load(exchange(DType::Int64, number, 1), DType::Int64, {});
    return place_ ? select(has_other_groups(), far_word(number), near) : near;
  }

  void add_serial_run(Block run) {
    if (!any_stmt(run, is_write)) {
      prepare_for(loads(run), false);
      return code_.append(std::move(run));
    }
    std::vector<Expr> handed_on;
    std::map<int, int> own_reads = reads_in(run);
    for (const auto& [id, count] : count_assignments(run)) {
      if (reads_[id] > own_reads[id] || assignments_[id] > count)
        handed_on.push_back(variable(id, kernel_.variables[id].type));
    }
    std::optional<Stmt> check;
    for_each_stmt(run, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Check) check = stmt;
    });
    prepare_for(true, true);
    code_.branch(binary(Op::Equal, number_, integer(0)), code_.capture([&] {
      if (check) hand_on(handed_on.size(), integer(0));
      code_.append(std::move(run));
      for (std::size_t place = 0; place < handed_on.size(); ++place)
        hand_on(place, to_word(handed_on[place]));
      if (check) hand_on(handed_on.size(), integer(1));
    }));
    if (handed_on.empty() && !check) return;
    prepare_for(true, false);
    if (check) {
      // What follows may rely on the checks having passed. The first item has reported the error by now.
      check->values = {binary(Op::NotEqual, handed_word(handed_on.size()), integer(0))};
      code_.append(std::move(*check));
    }
    for (std::size_t place = 0; place < handed_on.size(); ++place)
      code_.assign(handed_on[place], from_word(handed_word(place), element_of(handed_on[place])));
  }

  /// Combines the items' `shares` into their totals, in every item.
  void add_reductions(const std::vector<std::pair<Expr, AtomicOp>>& totals, const Substitution& shares) {
    const auto at = [&](std::size_t row, std::int64_t length, const Expr& place) {
      const DType type = element_of(totals[row].first);
      return load(exchange(type, row, length), type, {place, integer(1)});
    };
    const std::int64_t combiners = std::min(kCombiners, group_size_);
    const auto combine = [&](const std::function<Expr(std::size_t)>& target, std::int64_t length,
                             const Expr& first, std::int64_t step) {
      const Expr place = kernel_.add_variable("place", DType::Int64);
      code_
          .for_loop(place, integer(0), integer(length / step), integer(1), code_.capture([&] {
            for (std::size_t row = 0; row < totals.size(); ++row)
              code_.accumulate(target(row), totals[row].second,
                               at(row, length, plus(first, times(place, integer(step)))));
          }))
          .loop.unroll = true;
    };
    for (std::size_t row = 0; row < totals.size(); ++row)
      code_.store(at(row, group_size_, item_), shares.at(totals[row].first->id));
    add_group_barrier();
    code_.branch(binary(Op::Less, item_, integer(combiners)), code_.capture([&] {
      std::vector<Expr> sums;
      for (const auto& [total, op] : totals)
        sums.push_back(code_.let("part", identity_of(op, element_of(total))));
      combine([&](std::size_t row) { return sums[row]; }, group_size_, item_, combiners);
      for (std::size_t row = 0; row < totals.size(); ++row) code_.store(at(row, combiners, item_), sums[row]);
    }));
    // The next reduction stores to the second array only after its own first barrier.
    add_group_barrier();
    combine([&](std::size_t row) { return totals[row].first; }, combiners, integer(0), 1);
  }

  /// Leaves each group's `shares` such that they combine to those of all groups.
  void gather_shares(std::vector<std::pair<Expr, AtomicOp>> totals, const Substitution& shares) {
    const auto of_group = [&](std::size_t row, const Expr& group) {
      const DType type = element_of(totals[row].first);
      return load(exchange(type, row, group_size_, Buffer::Space::Scratch), type, {group, integer(1)});
    };
    Substitution own_shares;
    for (auto& [total, op] : totals) {
      const Expr& share = shares.at(total->id);
      total = code_.let("subtotal", identity_of(op, element_of(total)));
      own_shares[total->id] = share;
    }
    add_reductions(totals, own_shares);
    code_.branch(binary(Op::Equal, item_, integer(0)), code_.capture([&] {
      for (std::size_t row = 0; row < totals.size(); ++row)
        code_.store(of_group(row, work_item(Query::GroupId, 0)), totals[row].first);
    }));
    add_barrier();
    for (std::size_t row = 0; row < totals.size(); ++row) {
      const auto& [total, op] = totals[row];
      code_.assign(own_shares.at(total->id), select(binary(Op::Less, item_, groups_), of_group(row, item_),
                                                    identity_of(op, element_of(total))));
    }
  }

  void add_nest(Stmt nest) {
    const auto totals = outer_totals(nest.body);
    prepare_for(loads({nest}), any_stmt(nest.body, is_write) || (place_ && !totals.empty()));
    Substitution shares;
    for (const auto& [total, op] : totals)
      shares[total->id] = code_.let("share", identity_of(op, element_of(total)));
    for_each_stmt(nest.body, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Accumulate && shares.contains(stmt.targets[0]->id))
        stmt.targets[0] = shares[stmt.targets[0]->id];
    });
    const std::vector<Expr> lengths = transformed(lengths_of(nest), [&](const Expr& length) {
      const Expr count = binary(Op::Max, length, integer(0));
      return count->uniform ? count : code_.let("length", count);
    });
    Expr count = lengths[0];
    for (const Expr& length : std::span(lengths).subspan(1)) count = times(count, length);
    const Expr position = kernel_.add_variable("position", DType::Int64);
    code_
        .for_loop(position, number_, count, times(groups_, integer(group_size_)), code_.capture([&] {
          assign_indices(code_, nest.targets, lengths, position);
          code_.append(std::move(nest.body));
        }))
        .loop = {1, true};
    if (totals.empty()) return;
    if (place_) code_.branch(has_other_groups(), code_.capture([&] { gather_shares(totals, shares); }));
    add_reductions(totals, shares);
    // Other groups may still be reading this one's subtotals.
    has_loaded_ = place_.has_value();
    has_stored_ = false;
  }

  void add(Block block) {
    Block run;
    for (Stmt& stmt : block) {
      const bool has_nest = stmt.kind == Kind::Parallel || contains(stmt.body, Kind::Parallel) ||
                            contains(stmt.orelse, Kind::Parallel);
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
    prepare_for(
        std::ranges::any_of(stmt.values, [](const Expr& value) { return contains(value, Node::Kind::Load); }),
        false);
    // Any part of it may have run last, before its own start or its end.
    const bool may_have_loaded = has_loaded_ || loads(whole);
    const bool may_have_stored = has_stored_ || any_stmt(whole, is_write);
    const std::pair before =
        is_loop(stmt) ? std::pair(may_have_loaded, may_have_stored) : std::pair(has_loaded_, has_stored_);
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
  std::optional<MeetingPlace> place_;
  std::map<int, int> reads_;
  std::map<int, int> assignments_;
  /// In its group, and among all that cooperate.
  Expr item_;
  Expr number_;
  Expr groups_;
  Expr patience_;
  std::map<std::tuple<DType, std::size_t, std::int64_t, Buffer::Space>, int> exchanges_;
  /// By any work-item, since the last barrier.
  bool has_loaded_ = false;
  bool has_stored_ = false;
};

}  // namespace

Block cooperate(Module& kernel, Block block, std::int64_t group_size,
                const std::optional<MeetingPlace>& place) {
  Cooperation cooperation(kernel, block, group_size, place);
  return cooperation.run(std::move(block));
}

}  // namespace pyker::ir
