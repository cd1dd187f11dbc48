#include "array/lazy_graph.h"

#include <algorithm>
#include <deque>
#include <memory_resource>
#include <mutex>
#include <unordered_set>

#include "array/materialise.h"
#include "array/store.h"
#include "runtime/embedder.h"
#include "runtime/host_array.h"
#include "support/system_process.h"

namespace pyker::array {
namespace {

std::recursive_timed_mutex& evaluation_mutex() {
  static std::recursive_timed_mutex& mutex = []() -> auto& {
    // A child may inherit it from a thread that it lacks.
    system::call_in_each_forked_child([] { std::construct_at(&evaluation_mutex()); });
    return *new std::recursive_timed_mutex;
  }
  ();
  return mutex;
}

bool wait_a_while_for_evaluation() {
  const runtime::BlockingSection section;
  // ThreadSanitizer does not see a lock that is timed by the steady clock.
  return evaluation_mutex().try_lock_until(std::chrono::system_clock::now() + runtime::kInterruptInterval);
}

/// Whether expressions read it so many times over that storing it is cheaper.
bool is_read_repeatedly(Node& node, const Operand& operand, std::int64_t reads) {
  constexpr std::size_t kMostViews = 32;
  // Below this, a launch costs more than the repeats of one expression.
  constexpr std::int64_t kFewElements = 1 << 16;
  if (node.is_formula) return false;
  if (reads > kFewElements && reads > 4 * node.layout.size()) return true;
  if (operand.kind == Operand::Kind::View) {
    const std::optional<Layout> whole = node.elements_around(operand.layout);
    const Layout& view = whole ? *whole : operand.layout;
    const auto is_it = [&](const Layout& other) { return runtime::same_elements(view, other); };
    if (std::ranges::any_of(node.views, is_it)) return false;
    node.views.push_back(view);
  }
  node.elements_read += std::min(reads, node.layout.size());
  return node.views.size() > kMostViews || 2 * node.elements_read > 3 * node.layout.size();
}

bool keeps_too_much(std::int64_t kept_bytes, const Node& node) {
  constexpr std::int64_t kNegligibleBytes = 4 << 10;
  return kept_bytes > 4 * node.layout.extent().end + kNegligibleBytes;
}

/// Lazy arrays that keep far more memory alive than they would take, as an element does of its array. One
/// that outlasts a few allocations of that size is materialised, so that a list of them cannot fill the
/// device.
class MemoryPressureList {
 public:
  static MemoryPressureList& instance() {
    static MemoryPressureList& list = *new MemoryPressureList;
    return list;
  }

  /// With no `release`, the storage is materialised.
  void note(const StoragePtr& storage, std::function<void()> release = {}) {
    const auto is_over = [](const Entry& entry) { return entry.storage.expired(); };
    while (!entries_.empty() && is_over(entries_.back())) entries_.pop_back();
    if (entries_.size() > next_sweep_) {
      std::erase_if(entries_, is_over);
      next_sweep_ = 2 * entries_.size() + kFirstSweep;
    }
    constexpr std::uint64_t kMostAllocations = 4;
    const Node* node = node_of(storage);
    const std::int64_t held = std::max(storage->bytes(), node != nullptr ? node->largest_kept_bytes : 0);
    entries_.push_back(
        {storage, std::move(release), runtime::Storage::allocated_bytes() + kMostAllocations * held});
  }

  void release_old() {
    const std::uint64_t now = runtime::Storage::allocated_bytes();
    std::vector<StoragePtr> due;
    while (!entries_.empty() && (entries_.front().storage.expired() || entries_.front().deadline < now)) {
      const Entry entry = std::move(entries_.front());
      entries_.pop_front();
      if (entry.storage.expired()) continue;
      if (entry.release) {
        entry.release();
      } else if (Node* node = node_of(entry.storage.lock());
                 node != nullptr && node->is_held() &&
                 keeps_too_much(exact_kept_bytes(node->expression), *node)) {
        due.push_back(entry.storage.lock());
      }
    }
    materialise(due);
  }

 private:
  struct Entry {
    std::weak_ptr<runtime::Storage> storage;
    std::function<void()> release;
    std::uint64_t deadline = 0;
  };

  static constexpr std::size_t kFirstSweep = 1024;

  std::deque<Entry> entries_;
  std::size_t next_sweep_ = kFirstSweep;
};

/// The operand that a lazy copy of all of it stands for, or else itself.
const Operand& source_of(const Operand& operand) {
  const Node* node = node_of(operand.storage);
  if (node == nullptr || !node->is_copy() || !runtime::same_elements(operand.layout, node->layout))
    return operand;
  const Operand& source = node->expression.operands.front();
  const DType dtype = node->layout.dtype;
  const bool is_plain =
      source.kind == operand.kind && source.layout.dtype == dtype && source.taken_as == dtype;
  return is_plain ? source_of(source) : operand;
}

/// It gives up after `budget` operands.
bool are_equal(const Operand& one, const Operand& other, int& budget) {
  const Operand& first = source_of(one);
  const Operand& second = source_of(other);
  if (--budget < 0 || first.kind != second.kind || !runtime::same_elements(first.layout, second.layout))
    return false;
  if (first.storage == second.storage)
    return first.real == second.real &&
           (!abi::is_complex(first.layout.dtype) || first.imaginary == second.imaginary);
  const Node* left = node_of(first.storage);
  const Node* right = node_of(second.storage);
  if (left == nullptr || right == nullptr || !runtime::same_elements(left->layout, right->layout))
    return false;
  const Expression& a = left->expression;
  const Expression& b = right->expression;
  return a.function == b.function && a.result == b.result && a.settings == b.settings &&
         std::ranges::equal(a.operands, b.operands, [&](const Operand& x, const Operand& y) {
           return x.taken_as == y.taken_as && are_equal(x, y, budget);
         });
}

void gather_held_readers(const runtime::Storage& storage, std::pmr::unordered_set<const Node*>& seen,
                         std::vector<StoragePtr>& held) {
  for (const std::weak_ptr<runtime::LazyValue>& reader : storage.readers()) {
    const auto* node = static_cast<const Node*>(reader.lock().get());
    if (node == nullptr || node_of(node->owner.lock()) != node) continue;
    // It may have been redefined since.
    const auto is_it = [&](const Operand& operand) { return operand.storage.get() == &storage; };
    if (std::ranges::none_of(node->expression.operands, is_it)) continue;
    if (!seen.insert(node).second) continue;
    if (node->is_held()) {
      held.push_back(node->owner.lock());
    } else {
      gather_held_readers(*node->owner.lock(), seen, held);
    }
  }
}

}  // namespace

Node::Node(Expression&& value, Layout dense) : expression(std::move(value)), layout(std::move(dense)) {
  static std::uint64_t last_serial = 0;
  serial = ++last_serial;
  for (const Operand& operand : expression.operands) {
    Node* node = node_of(operand.storage);
    if (node != nullptr) ++node->uses_;
    if (!operand.storage) continue;
    kept_bytes = std::min(kept_bytes + (node != nullptr ? node->kept_bytes : operand.storage->bytes()),
                          abi::kSizeLimit);
    largest_kept_bytes =
        std::max(largest_kept_bytes, node != nullptr ? node->largest_kept_bytes : operand.storage->bytes());
    is_formula = is_formula && node != nullptr && node->is_formula;
  }
  // Any more, and it would be worth storing.
  constexpr std::size_t kLongestFormula = 6;
  if (!is_formula) return;
  Subgraph graph;
  graph.add_operands_of(expression);
  is_formula = graph.members.size() < kLongestFormula;
}

Node::~Node() {
  for (const Operand& operand : expression.operands) {
    if (Node* node = node_of(operand.storage)) --node->uses_;
  }
}

std::optional<Layout> Node::elements_around(const Layout& parts) const {
  const int bytes = abi::size_of(layout.dtype);
  if (!abi::is_complex(layout.dtype) || parts.dtype != abi::part_of(layout.dtype) ||
      std::ranges::any_of(parts.strides, [&](std::int64_t stride) { return stride % bytes != 0; }))
    return std::nullopt;
  return Layout{layout.dtype, parts.offset - parts.offset % bytes, parts.shape, parts.strides};
}

void Node::redefine(Expression&& equal) {
  const Expression old = std::exchange(expression, std::move(equal));
  for (const Operand& operand : old.operands) {
    if (Node* node = node_of(operand.storage)) --node->uses_;
  }
}

void Node::run() {
  const Evaluation evaluation;
  const StoragePtr storage = owner.lock();
  if (node_of(storage) == this) materialise_with_siblings({&storage, 1});
}

void Node::run_before_write() {
  const Evaluation evaluation;
  const auto is_array = [](const Operand& operand) { return operand.storage != nullptr; };
  if (owner.expired() || is_being_assigned || std::ranges::none_of(expression.operands, is_array)) return;
  // A temporary is better fused into the arrays that need it, and then it is gone.
  if (!is_held()) {
    std::vector<StoragePtr> readers = held_readers(*owner.lock());
    const bool is_spared = std::erase_if(readers, [](const StoragePtr& reader) {
                             return node_of(reader)->is_being_assigned;
                           }) > 0;
    materialise(readers);
    if (is_spared) return;
  }
  if (const StoragePtr storage = owner.lock(); node_of(storage) == this) materialise({&storage, 1});
}

Subgraph::Subgraph() {
  static std::uint64_t last_id = 0;
  id_ = ++last_id;
}

void Subgraph::add(Node& node) {
  if (contains(node)) return;
  add_operands_of(node.expression);
  node.subgraph_ = id_;
  node.place_ = static_cast<int>(members.size());
  members.push_back({&node});
}

void Subgraph::add_operands_of(const Expression& expression) {
  for (const Operand& operand : expression.operands) {
    Node* node = node_of(operand.storage);
    if (node == nullptr) continue;
    add(*node);
    ++members[node->place_].uses;
  }
}

Node* node_of(const StoragePtr& storage) {
  return storage ? static_cast<Node*>(storage->definition()) : nullptr;
}

void materialise_costly_operands(const Expression& expression) {
  for (const Operand& operand : expression.operands) {
    Node* node = node_of(operand.storage);
    if (node != nullptr && is_read_repeatedly(*node, operand, Layout{.shape = expression.shape}.size()))
      materialise({&operand.storage, 1});
  }
}

Array defer(Expression&& expression, Layout layout) {
  const auto is_shared = [](const Operand& operand) {
    return operand.storage && operand.storage->is_shared();
  };
  if (!expression.settings.device().runs_compiled_code || layout.size() == 0 ||
      std::ranges::any_of(expression.operands, is_shared)) {
    const Evaluation evaluation;
    return compute(expression, layout);
  }
  MemoryPressureList& pressure = MemoryPressureList::instance();
  pressure.release_old();
  materialise_costly_operands(expression);
  const GraphSize size = bounded_size(expression);
  const auto node = std::make_shared<Node>(std::move(expression), layout);
  node->size = size;
  const std::int64_t bytes = layout.extent().end;
  Array result{std::make_shared<runtime::Storage>(node->expression.settings.device(), bytes, node),
               std::move(layout)};
  node->owner = result.storage;
  for (const Operand& operand : node->expression.operands) {
    if (operand.storage) operand.storage->add_reader(node);
  }
  if (keeps_too_much(node->kept_bytes, *node)) pressure.note(result.storage);
  return result;
}

std::vector<StoragePtr> held_readers(const runtime::Storage& storage) {
  std::array<std::byte, 1024> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::unordered_set<const Node*> seen(&arena);
  std::vector<StoragePtr> held;
  gather_held_readers(storage, seen, held);
  return held;
}

void release_when_old(const StoragePtr& storage, std::function<void()> release) {
  MemoryPressureList::instance().note(storage, std::move(release));
}

Array original_of(const Array& array) {
  const Operand given = Operand::of(array);
  const Operand& found = source_of(given);
  return {found.storage, found.layout, true};
}

bool have_same_values(const Array& first, const Array& second) {
  int budget = 1024;
  return are_equal(Operand::of(first), Operand::of(second), budget);
}

void replace_contents(const StoragePtr& storage, const StoragePtr& fresh) {
  storage->swap_contents(*fresh);
  if (Node* node = node_of(fresh)) node->owner = fresh;
  for (const std::weak_ptr<runtime::LazyValue>& reader : fresh->readers()) {
    const std::shared_ptr<runtime::LazyValue> work = reader.lock();
    if (!work) continue;
    for (Operand& operand : static_cast<Node&>(*work).expression.operands) {
      if (operand.storage == storage) operand.storage = fresh;
    }
  }
}

Evaluation::Evaluation() {
  if (evaluation_mutex().try_lock()) return;
  while (!wait_a_while_for_evaluation()) runtime::embedder().check_interrupt();
}

Evaluation::~Evaluation() { evaluation_mutex().unlock(); }

}  // namespace pyker::array
