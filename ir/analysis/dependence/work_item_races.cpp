#include "ir/analysis/dependence/work_item_races.h"

#include <algorithm>
#include <map>

#include "ir/analysis/dependence/conflicts.h"
#include "ir/analysis/dependence/indirect_indices.h"
#include "ir/analysis/usage.h"

namespace pyker::ir {
namespace {

using Kind = Access::Kind;

bool is_atomic(const Access& access, std::initializer_list<AtomicOp> ops) {
  return access.kind == Kind::Atomic && std::ranges::count(ops, static_cast<AtomicOp>(access.stmt->id)) > 0;
}

/// Locks and retry loops are built from these, together with plain accesses.
bool is_exchange(const Access& access) {
  return is_atomic(access, {AtomicOp::Exchange, AtomicOp::CompareExchange});
}

/// As in `m[i, j] = d` and `m[j, i] = d`, where the user knows that `d` is symmetric.
bool are_mirrored(const Access& first, const Access& second) {
  return first.indices != second.indices && std::ranges::is_permutation(first.indices, second.indices);
}

class Finder {
 public:
  Finder(const Module& module, const std::set<int>& synchronised, const abi::LaunchFacts& facts,
         Numbers numbers, bool traces_values)
      : module_(module),
        synchronised_(synchronised),
        facts_(facts),
        traces_values_(traces_values),
        has_barrier_(has_barrier(module)),
        tracked_(changing_arrays(module, facts)),
        values_(module, facts, stable_arrays(), numbers),
        data_(module) {}

  WorkItemRaces run() {
    for (std::size_t id = 0; id < tracked_.size(); ++id) {
      const Buffer& buffer = module_.buffers[id];
      for (int axis = 0;
           tracked_[id] && !is_symbolic() && axis < module_.arguments[buffer.argument].type.rank; ++axis)
        values_.number(input({abi::Input::Kind::Shape, buffer.argument, axis}));
      if (buffer.space == Buffer::Space::Local) tracked_[id] = true;
    }
    list_ = list_accesses(module_, tracked_, values_, traces_values_).list;
    drop_own_elements();
    for (const Access& access : list_) is_from_data_.push_back(data_.has_one(access.element));
    for (const Access& write : list_) {
      if (write.kind == Kind::Read) continue;
      for (const Access& other : list_) {
        if (!found_.race && (other.kind == Kind::Read || &other >= &write)) compare(write, other);
      }
    }
    found_.guards = std::move(values_.guards);
    return std::move(found_);
  }

  /// Two stores are sure to meet, which matters only if their values differ.
  bool needs_values() const { return needs_values_; }

 private:
  bool is_symbolic() const { return values_.numbers == Numbers::Symbolic; }

  std::vector<bool> stable_arrays() const {
    std::vector<bool> is_stable(tracked_.size());
    for (std::size_t id = 0; id < tracked_.size(); ++id) {
      const Buffer& buffer = module_.buffers[id];
      is_stable[id] =
          buffer.space == Buffer::Space::Global && buffer.argument != module_.log.argument && !tracked_[id];
    }
    return is_stable;
  }

  bool may_share_memory(int first, int second) const {
    const int one = module_.buffers[first].argument;
    const int other = module_.buffers[second].argument;
    return one < 0 || other < 0 ? first == second : overlap(facts_.arguments[one], facts_.arguments[other]);
  }

  /// Spares the pairs of accesses to an array of which each work-item has its own part.
  void drop_own_elements() {
    std::map<int, std::vector<const Access*>> by_buffer;
    for (const Access& access : list_) by_buffer[access.element->id].push_back(&access);
    std::set<int> owned;
    for (const auto& each : by_buffer) {
      const int id = each.first;
      const auto is_alias = [&](const auto& other) {
        return other.first != id && may_share_memory(id, other.first);
      };
      const int argument = module_.buffers[id].argument;
      if (argument >= 0 && has_distinct_elements(*facts_.arguments[argument].layout) &&
          std::ranges::none_of(by_buffer, is_alias) && indices_fix_the_ids(values_, each.second))
        owned.insert(id);
    }
    std::erase_if(list_, [&](const Access& access) { return owned.contains(access.element->id); });
  }

  /// Compares two members of the list.
  bool is_from_data(const Access& first, const Access& second) const {
    return is_from_data_[&first - list_.data()] || is_from_data_[&second - list_.data()];
  }

  Conflict conflict(const Access& first, const Access& second, bool compares_sources = false) {
    const Buffer& buffer = module_.buffers[first.element->id];
    search_.is_local = buffer.space == Buffer::Space::Local;
    search_.compares_sources = compares_sources;
    if (search_.is_local) {
      const abi::Layout layout = abi::Layout::contiguous(buffer.element, {std::int64_t{1} << 30});
      return find_conflict(values_, first, layout, second, layout, search_);
    }
    return find_conflict(values_, first, *facts_.arguments[buffer.argument].layout, second,
                         *facts_.arguments[module_.buffers[second.element->id].argument].layout, search_);
  }

  bool is_same_for_all_items(const Access& access) const {
    return std::ranges::all_of(access.indices, [&](const Affine& index) {
      return std::ranges::all_of(
          index.terms, [&](const auto& term) { return values_.space.symbol(term.first).is_shared; });
    });
  }

  void note_shared(const Access& first, const Access& second) {
    const auto is_new = [&](const Access& each) {
      return each.kind == Kind::Atomic && !found_.shared.contains(each.element->id);
    };
    if (!is_new(first) && !is_new(second)) return;
    const Conflict found = conflict(first, second);
    if (found == Conflict::Never) return;
    if (!is_from_data(first, second) && !(is_same_for_all_items(first) && is_same_for_all_items(second)))
      found_.needs_exact_numbers = true;
    // Between barriers, an index that is merely hard to follow is the step of a tree or a scan.
    if (has_barrier_ && found == Conflict::Possible && !is_from_data(first, second)) return;
    for (const Access* each : {&first, &second}) {
      if (each->kind == Kind::Atomic) found_.shared.insert(each->element->id);
    }
  }

  /// Then any race shows in the store.
  bool reads_own_store(const Access& read) const {
    return std::any_of(list_.data(), &read, [&](const Access& store) {
      return store.kind == Kind::Store && store.phase == read.phase && store.names_same_element(read) &&
             store.is_on_the_way_to(read);
    });
  }

  /// A minimum or maximum whose operand is computed from the element itself may well leave it as it is:
  /// `d[i, k] + d[k, k]` does in Floyd-Warshall. The result stands for the work-items in which it is not.
  Access without_fixed_points(Access write) const {
    for (const Access& read : list_) {
      if (read.kind != Kind::Read || read.element->id != write.element->id ||
          read.stmt->span.line != write.stmt->span.line)
        continue;
      Condition differs = Condition::never();
      for (std::size_t axis = 0; axis < read.indices.size(); ++axis) {
        differs = either(std::move(differs),
                         values_.space.condition(below(read.indices[axis], write.indices[axis])));
        differs = either(std::move(differs),
                         values_.space.condition(below(write.indices[axis], read.indices[axis])));
      }
      write.path.push_back(std::make_shared<Condition>(std::move(differs)));
    }
    return write;
  }

  bool store_different_values(const Access& first, const Access& second) {
    needs_values_ = true;
    if (!traces_values_ || are_mirrored(first, second)) return false;
    if (is_constant(first.stmt->values[1]) && is_constant(second.stmt->values[1])) return true;
    if (first.sources.size() == second.sources.size())
      return conflict(first, second, true) == Conflict::Proven;
    const Access& simpler = first.sources.size() < second.sources.size() ? first : second;
    return !simpler.sources.empty() || simpler.stmt->values[1]->uniform;
  }

  /// As in `if x[i] > best[0]: best[0], best[1] = x[i], i`. The data decide whether the store runs, but
  /// several work-items are sure to read its element, so it races whenever it does.
  bool is_test_and_store(const Access& read, const Access& store) {
    return store.kind == Kind::Store && !store.stmt->values[1]->uniform && &read < &store &&
           read.names_same_element(store) && is_same_for_all_items(store) && read.is_on_the_way_to(store) &&
           conflict(read, read) == Conflict::Proven;
  }

  bool may_race(const Access& write, const Access& other) const {
    const bool are_atomic = write.kind == Kind::Atomic && other.kind == Kind::Atomic;
    if (commute(write, other) || is_exchange(write) || is_exchange(other) ||
        (are_atomic && synchronised_.contains(write.element->id)))
      return false;
    // No race through these can be proved.
    return write.is_unsynchronised && other.is_unsynchronised && !is_from_data(write, other);
  }

  void compare(const Access& write, const Access& other) {
    if (!may_share_memory(write.element->id, other.element->id)) return;
    const bool is_read = other.kind == Kind::Read;
    if (!is_read) note_shared(write, other);
    if (!may_race(write, other)) return;
    const bool is_extreme =
        is_atomic(write, {AtomicOp::Min, AtomicOp::Max, AtomicOp::Minimum, AtomicOp::Maximum});
    const Conflict found = is_read && is_extreme && search_.budget > 0
                               ? conflict(without_fixed_points(write), other)
                               : conflict(write, other);
    if (found == Conflict::Never) return;
    found_.needs_exact_numbers = true;
    if (is_symbolic() || found == Conflict::Possible || (is_read && reads_own_store(other))) return;
    if (found != Conflict::Proven && !(is_read && is_test_and_store(other, write))) return;
    if (write.kind == Kind::Store && other.kind == Kind::Store && !store_different_values(write, other))
      return;
    Race::Kind kind = is_read ? Race::Kind::Read : Race::Kind::Store;
    const bool are_atomic = write.kind == Kind::Atomic && other.kind == Kind::Atomic;
    if (are_atomic || (is_read && &other < &write && other.names_same_element(write)))
      kind = Race::Kind::Update;
    found_.race = Race{kind, write.element->id, other.element->id, write.stmt->span, other.stmt->span, true};
  }

  const Module& module_;
  const std::set<int>& synchronised_;
  const abi::LaunchFacts& facts_;
  bool traces_values_;
  bool has_barrier_;
  std::vector<bool> tracked_;
  IndexValues values_;
  IndirectIndices data_;
  /// One budget serves all pairs, which bounds the time for a long kernel.
  ConflictSearch search_;
  std::vector<Access> list_;
  std::vector<bool> is_from_data_;
  WorkItemRaces found_;
  bool needs_values_ = false;
};

}  // namespace

WorkItemRaces find_work_item_races(const Module& module, const std::set<int>& synchronised,
                                   const abi::LaunchFacts& facts, Numbers numbers) {
  // Values bring guards, such as a seed, that would have each launch analysed anew.
  Finder by_indices(module, synchronised, facts, numbers, false);
  WorkItemRaces found = by_indices.run();
  if (found.race || !by_indices.needs_values()) return found;
  return Finder(module, synchronised, facts, numbers, true).run();
}

}  // namespace pyker::ir
