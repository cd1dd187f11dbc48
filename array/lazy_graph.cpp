#include "array/lazy_graph.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "array/store.h"
#include "runtime/embedder.h"
#include "runtime/host_array.h"
#include "support/system_process.h"

namespace pyker::array {
namespace {

// With more operations, a kernel would save little memory traffic, and have too many parameters.
constexpr int kMostNodes = 40;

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

/// Each lazy storage that the expression depends on, after those that it depends on in turn.
void gather_lazy(const Expression& expression, SmallVector<const StoragePtr*, 16>& found) {
  for (const Operand& operand : expression.operands) {
    const Node* node = node_of(operand.storage);
    const auto is_it = [&](const StoragePtr* other) { return *other == operand.storage; };
    if (node == nullptr || std::ranges::any_of(found, is_it)) continue;
    gather_lazy(node->expression, found);
    found.push_back(&operand.storage);
  }
}

int exact_weight(const Expression& expression) {
  SmallVector<const StoragePtr*, 16> lazy;
  gather_lazy(expression, lazy);
  return static_cast<int>(lazy.size()) + 1;
}

/// Cuts at the arrays that have names, if that is enough: then a loop is cut at the same place in each
/// iteration, and meets the same kernel again.
void cut_graph(const Expression& expression) {
  SmallVector<const StoragePtr*, 16> lazy;
  gather_lazy(expression, lazy);
  std::vector<StoragePtr> named;
  for (const StoragePtr* storage : lazy) {
    const bool is_operand = std::ranges::count(expression.operands, *storage, &Operand::storage) > 0;
    if (!is_operand && node_of(*storage)->is_held()) named.push_back(*storage);
  }
  for (const StoragePtr& storage : named) storage->materialise();
  if (exact_weight(expression) <= kMostNodes / 2) return;
  for (const Operand& operand : expression.operands) {
    if (operand.storage) operand.storage->materialise();
  }
}

int bounded_weight(const Expression& expression) {
  int weight = 1;
  for (const Operand& operand : expression.operands) {
    if (const Node* node = node_of(operand.storage)) weight += node->weight;
  }
  if (weight <= kMostNodes) return weight;
  if (exact_weight(expression) > kMostNodes) cut_graph(expression);
  return exact_weight(expression);
}

/// Whether expressions read it so many times over that storing it is cheaper.
bool is_read_repeatedly(Node& node, const Operand& operand, std::int64_t reads) {
  constexpr std::size_t kMostViews = 32;
  // Below this, a launch costs more than the repeats of one expression.
  constexpr std::int64_t kFewElements = 1 << 16;
  if (node.is_formula) return false;
  if (reads > kFewElements && reads > 4 * node.layout.size()) return true;
  if (operand.kind == Operand::Kind::View) {
    const auto is_it = [&](const Layout& other) { return runtime::same_elements(operand.layout, other); };
    if (std::ranges::any_of(node.views, is_it)) return false;
    node.views.push_back(operand.layout);
  }
  node.elements_read += std::min(reads, node.layout.size());
  return node.views.size() > kMostViews || 2 * node.elements_read > 3 * node.layout.size();
}

/// Lazy arrays that keep far more memory alive than they would take, as an element does of its array. One
/// that outlasts a few allocations is materialised, so that a list of them cannot fill the device.
class MemoryPressureList {
 public:
  void note(const std::shared_ptr<Node>& node, std::int64_t bytes) {
    constexpr std::int64_t kNegligibleBytes = 4 << 10;
    while (!nodes_.empty() && nodes_.back().node.expired()) nodes_.pop_back();
    if (node->kept_bytes > 4 * bytes + kNegligibleBytes)
      nodes_.push_back({node, runtime::Storage::allocations()});
  }

  void materialise_old() {
    constexpr std::uint64_t kMostAllocations = 4;
    const std::uint64_t now = runtime::Storage::allocations();
    while (!nodes_.empty() &&
           (nodes_.front().node.expired() || nodes_.front().born + kMostAllocations < now)) {
      const std::shared_ptr<Node> node = nodes_.front().node.lock();
      nodes_.pop_front();
      if (node && node->is_held()) node->run();
    }
  }

 private:
  struct Entry {
    std::weak_ptr<Node> node;
    std::uint64_t born = 0;
  };

  std::deque<Entry> nodes_;
};

void gather_held_readers(const runtime::Storage& storage, std::vector<const Node*>& seen,
                         std::vector<StoragePtr>& held) {
  for (const std::weak_ptr<runtime::LazyValue>& reader : storage.readers()) {
    const auto* node = static_cast<const Node*>(reader.lock().get());
    if (node == nullptr || node->owner.expired()) continue;
    if (node->uses_by_nodes() > 0) {
      if (std::ranges::count(seen, node) > 0) continue;
      seen.push_back(node);
    }
    if (node->is_held()) {
      held.push_back(node->owner.lock());
    } else {
      gather_held_readers(*node->owner.lock(), seen, held);
    }
  }
}

}  // namespace

Node::Node(Expression&& value, Layout dense) : expression(std::move(value)), layout(std::move(dense)) {
  for (const Operand& operand : expression.operands) {
    Node* node = node_of(operand.storage);
    if (node != nullptr) ++node->uses_;
    if (!operand.storage) continue;
    kept_bytes = std::min(kept_bytes + (node != nullptr ? node->kept_bytes : operand.storage->bytes()),
                          abi::kSizeLimit);
    is_formula = is_formula && node != nullptr && node->is_formula;
  }
  // Any more, and it would be worth storing.
  constexpr int kLongestFormula = 6;
  is_formula = is_formula && exact_weight(expression) <= kLongestFormula;
}

Node::~Node() {
  for (const Operand& operand : expression.operands) {
    if (Node* node = node_of(operand.storage)) --node->uses_;
  }
}

void Node::run() {
  const Evaluation evaluation;
  const StoragePtr storage = owner.lock();
  if (node_of(storage) == this) storage->fulfil(*compute(expression, layout).storage);
}

void Node::run_before_write() {
  const Evaluation evaluation;
  // A temporary is better fused into the arrays that need it, and then it is gone.
  if (!is_held() && !owner.expired()) {
    for (const StoragePtr& reader : held_readers(*owner.lock())) reader->materialise();
  }
  run();
}

Node* node_of(const StoragePtr& storage) {
  return storage ? static_cast<Node*>(storage->definition()) : nullptr;
}

void materialise_costly_operands(const Expression& expression) {
  for (const Operand& operand : expression.operands) {
    Node* node = node_of(operand.storage);
    if (node != nullptr && is_read_repeatedly(*node, operand, Layout{.shape = expression.shape}.size()))
      operand.storage->materialise();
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
  static MemoryPressureList& pressure = *new MemoryPressureList;
  pressure.materialise_old();
  materialise_costly_operands(expression);
  const int weight = bounded_weight(expression);
  const auto node = std::make_shared<Node>(std::move(expression), layout);
  node->weight = weight;
  const std::int64_t bytes = layout.extent().end;
  Array result{std::make_shared<runtime::Storage>(node->expression.settings.device(), bytes, node),
               std::move(layout)};
  node->owner = result.storage;
  for (const Operand& operand : node->expression.operands) {
    if (operand.storage) operand.storage->add_reader(node);
  }
  pressure.note(node, bytes);
  return result;
}

std::vector<StoragePtr> held_readers(const runtime::Storage& storage) {
  std::vector<const Node*> seen;
  std::vector<StoragePtr> held;
  gather_held_readers(storage, seen, held);
  return held;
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
