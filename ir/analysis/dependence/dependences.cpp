#include "ir/analysis/dependence/dependences.h"

#include <algorithm>

#include "ir/analysis/dependence/conflicts.h"
#include "ir/analysis/dependence/indirect_indices.h"
#include "ir/analysis/usage.h"

namespace pyker::ir {
namespace {

bool is_users(const Module& module, const Buffer& buffer) {
  return buffer.space == Buffer::Space::Global && buffer.argument != module.log.argument &&
         buffer.argument != module.partials;
}

AtomicOp family_of(const Access& atomic) {
  const auto op = static_cast<AtomicOp>(atomic.stmt->id);
  return op == AtomicOp::Sub ? AtomicOp::Add : op;
}

class Finder {
 public:
  Finder(const Module& module, const abi::LaunchFacts& facts, bool is_instrumented)
      : module_(module), facts_(facts), is_instrumented_(is_instrumented), data_(module) {}

  Dependences run() {
    const std::vector<bool> tracked = changing_arrays(module_, facts_);
    const std::size_t count = tracked.size();
    std::vector<bool> is_stable(count);
    for (std::size_t id = 0; id < count; ++id)
      is_stable[id] = is_users(module_, module_.buffers[id]) && !tracked[id];
    IndexValues values(module_, facts_, is_stable);
    for (std::size_t id = 0; id < count; ++id) {
      for (int axis = 0; tracked[id] && axis < array_of(id).layout->rank(); ++axis)
        values.number(input({abi::Input::Kind::Shape, module_.buffers[id].argument, axis}));
    }
    Accesses accesses = list_accesses(module_, tracked, values);
    list_ = std::move(accesses.list);
    for (const Access& write : list_) {
      if (write.kind == Access::Kind::Read) continue;
      for (const Access& other : list_) {
        if (other.kind == Access::Kind::Read || &other >= &write) compare(values, write, other);
      }
    }
    found_.work = accesses.work;
    found_.guards = std::move(values.guards);
    return std::move(found_);
  }

 private:
  const abi::ArgumentFacts& array_of(std::size_t buffer) const {
    return facts_.arguments[module_.buffers[buffer].argument];
  }

  /// Whether the element is one that a trusted store makes this iteration's own, or an instrumented read.
  bool is_owned(const Access& access) const {
    if (is_instrumented_ && access.kind == Access::Kind::Read) return true;
    return std::ranges::any_of(list_, [&](const Access& store) {
      const bool is_trusted =
          store.kind == Access::Kind::Store && (is_instrumented_ || data_.has_one(store.element));
      // A read before the store makes an update of it, which the user's word does not cover.
      return is_trusted && (is_instrumented_ || &store <= &access) && store.names_same_element(access) &&
             store.is_on_the_way_to(access);
    });
  }

  void compare(const IndexValues& values, const Access& write, const Access& other) {
    const int buffer = write.element->id;
    const int other_buffer = other.element->id;
    const abi::ArgumentFacts& array = array_of(buffer);
    const abi::ArgumentFacts& other_array = array_of(other_buffer);
    const bool commutes = commute(write, other);
    if (!overlap(array, other_array) || (commutes && write.kind == Access::Kind::Store)) return;
    ConflictSearch search;
    const Conflict conflict = find_conflict(values, write, *array.layout, other, *other_array.layout, search);
    if (conflict == Conflict::Never) return;
    found_.conflicting.insert(buffer);
    if (other.kind != Access::Kind::Read) found_.conflicting.insert(other_buffer);
    Race race{Race::Kind::Read, buffer,           other_buffer,
              write.stmt->span, other.stmt->span, conflict != Conflict::Possible};
    if (commutes) {
      if (found_.old_value || (write.stmt->targets.empty() && other.stmt->targets.empty())) return;
      race.kind = Race::Kind::OldValue;
      if (write.stmt->targets.empty()) std::swap(race.span, race.other_span);
      found_.old_value = race;
      return;
    }
    if (!race.is_certain && buffer == other_buffer && has_distinct_elements(*array.layout) &&
        is_owned(write) && is_owned(other)) {
      found_.trusted.insert(buffer);
      found_.rereads =
          found_.rereads || write.kind != Access::Kind::Store || other.kind != Access::Kind::Store;
      return;
    }
    if (other.kind != Access::Kind::Read) race.kind = Race::Kind::Store;
    const auto is_read_first = [&](const Access& read) {
      return read.kind == Access::Kind::Read && &read < &write && read.names_same_element(write);
    };
    const bool are_atomic = write.kind == Access::Kind::Atomic && other.kind == Access::Kind::Atomic;
    if (are_atomic || is_read_first(other)) race.kind = Race::Kind::Update;
    if (!found_.race || (race.is_certain && !found_.race->is_certain)) found_.race = race;
  }

  const Module& module_;
  const abi::LaunchFacts& facts_;
  bool is_instrumented_;
  IndirectIndices data_;
  std::vector<Access> list_;
  Dependences found_;
};

}  // namespace

std::vector<bool> changing_arrays(const Module& module, const abi::LaunchFacts& facts) {
  const std::vector<BufferUse> uses = buffer_uses(module);
  std::vector<bool> changes(uses.size());
  for (std::size_t written = 0; written < uses.size(); ++written) {
    if (!uses[written].written || !is_users(module, module.buffers[written])) continue;
    const abi::ArgumentFacts& array = facts.arguments[module.buffers[written].argument];
    for (std::size_t id = 0; id < uses.size(); ++id) {
      const Buffer& buffer = module.buffers[id];
      if (id == written || (is_users(module, buffer) && overlap(array, facts.arguments[buffer.argument])))
        changes[id] = true;
    }
  }
  return changes;
}

bool overlap(const abi::ArgumentFacts& first, const abi::ArgumentFacts& second) {
  return first.buffer == second.buffer && first.layout->extent().overlaps(second.layout->extent());
}

bool commute(const Access& first, const Access& second) {
  if (first.kind != second.kind || element_of(first.element) != element_of(second.element)) return false;
  const Expr& value = first.stmt->values[1];
  if (first.kind == Access::Kind::Store) return value->uniform && same(value, second.stmt->values[1]);
  const AtomicOp op = family_of(first);
  return op == family_of(second) && op != AtomicOp::Exchange && op != AtomicOp::CompareExchange;
}

Dependences find_dependences(const Module& module, const abi::LaunchFacts& facts, bool is_instrumented) {
  return Finder(module, facts, is_instrumented).run();
}

std::vector<std::int64_t> describe_overlaps(const Module& module, const abi::LaunchFacts& facts) {
  std::vector<std::int64_t> numbers;
  for (const Buffer& written : module.buffers) {
    if (!is_users(module, written) || !module.arguments[written.argument].written) continue;
    const abi::ArgumentFacts& first = facts.arguments[written.argument];
    for (const Buffer& other : module.buffers) {
      if (!is_users(module, other)) continue;
      const abi::ArgumentFacts& second = facts.arguments[other.argument];
      if (&written == &other ? has_distinct_elements(*first.layout) : !overlap(first, second)) continue;
      numbers.insert(numbers.end(),
                     {written.argument, other.argument, second.layout->offset - first.layout->offset});
      for (const abi::Layout* layout : {first.layout, second.layout})
        numbers.insert(numbers.end(), layout->strides.begin(), layout->strides.end());
    }
  }
  return numbers;
}

}  // namespace pyker::ir
