#include "array/materialise.h"

#include <algorithm>
#include <vector>

#include "array/lazy_graph.h"
#include "array/store.h"

namespace pyker::array {
namespace {

// Each result is a stream of writes, of which a core has only so many in flight.
constexpr std::size_t kMostResults = 16;

using Storages = SmallVector<StoragePtr, 4>;

bool is_cheap_to_repeat(const Node& node) { return node.is_formula || node.is_copy(); }

bool may_share_kernel(const Node& first, const Node& second) {
  if (first.layout.shape != second.layout.shape || first.expression.settings != second.expression.settings)
    return false;
  const int rank = first.layout.rank();
  return runtime::memory_order(std::array{&first.layout}, rank) ==
         runtime::memory_order(std::array{&second.layout}, rank);
}

/// Adds the nearest held arrays that need a part of the graph, and returns them.
SmallVector<Node*, 4> add_siblings(Subgraph& graph, std::span<Node* const> roots) {
  SmallVector<Node*, 4> siblings;
  for (const auto& [node, uses] : graph.members) {
    if (uses == node->uses_by_nodes() || is_cheap_to_repeat(*node) || std::ranges::count(roots, node) > 0)
      continue;
    for (const StoragePtr& reader : held_readers(*node->owner.lock())) {
      Node* sibling = node_of(reader);
      const auto suits = [&](const Node* root) { return may_share_kernel(*root, *sibling); };
      if (!graph.contains(*sibling) && !is_cheap_to_repeat(*sibling) && siblings.size() + 1 < kMostResults &&
          std::ranges::count(siblings, sibling) == 0 && std::ranges::any_of(roots, suits))
        siblings.push_back(sibling);
    }
  }
  for (Node* sibling : siblings) graph.add(*sibling);
  return siblings;
}

/// What is worth storing, each after its operands. Besides the wanted arrays, that is any which a kernel has
/// evaluated before and which will outlast these. One that will not is evaluated for the last time.
Storages choose_results(std::span<const StoragePtr> wanted, bool adds_siblings) {
  Subgraph graph;
  SmallVector<Node*, 4> roots;
  for (const StoragePtr& storage : wanted) {
    if (Node* node = node_of(storage)) graph.add(*roots.emplace_back(node));
  }
  if (adds_siblings) {
    for (Node* sibling : add_siblings(graph, roots)) roots.push_back(sibling);
  }
  enum class Fate : std::uint8_t { Ends, Stays, IsStored };
  SmallVector<Fate, 32> fates(graph.members.size(), Fate::Ends);
  for (const Node* root : roots) fates[Subgraph::place_of(*root)] = Fate::IsStored;
  Storages results;
  for (std::size_t place = fates.size(); place-- > 0;) {
    const auto& [node, uses] = graph.members[place];
    Fate& fate = fates[place];
    if (fate == Fate::Ends && (node->is_held() || node->uses_by_nodes() > uses)) fate = Fate::Stays;
    if (fate == Fate::Stays && node->was_fused && !is_cheap_to_repeat(*node)) fate = Fate::IsStored;
    if (fate == Fate::IsStored) results.push_back(node->owner.lock());
    if (fate == Fate::Ends) node->was_fused = false;
    if (fate != Fate::Stays) continue;
    for (const Operand& operand : node->expression.operands) {
      const Node* below = node_of(operand.storage);
      if (below != nullptr && fates[Subgraph::place_of(*below)] == Fate::Ends)
        fates[Subgraph::place_of(*below)] = Fate::Stays;
    }
  }
  std::ranges::reverse(results);
  return results;
}

/// One kernel materialises as many of the group as its parameters allow, if there is room for them.
void materialise_together(Storages group) {
  const Settings settings = node_of(group.front())->expression.settings;
  Program program = fuse_together(group);
  if (program.results.size() < 2) return;
  group.resize(program.results.size());
  std::vector<Array> outs;
  for (const StoragePtr& storage : group) {
    // Allocation may run the collector, and so any code.
    const Node* node = node_of(storage);
    std::optional<Array> out =
        node != nullptr ? try_allocate(settings.device(), Layout(node->layout)) : std::nullopt;
    if (!out) return;
    outs.push_back(std::move(*out));
  }
  store_together(std::move(program), outs, Into::NewMemory, settings);
  for (std::size_t place = 0; place < group.size(); ++place) {
    if (node_of(group[place]) != nullptr) group[place]->fulfil(*outs[place].storage);
  }
}

void materialise_all(std::span<const StoragePtr> wanted, bool adds_siblings) {
  if (std::ranges::none_of(wanted, node_of)) return;
  const Evaluation evaluation;
  const Storages results = choose_results(wanted, adds_siblings);
  for (auto next = results.begin(); next != results.end(); ++next) {
    if (node_of(*next) == nullptr) continue;
    Storages group{*next};
    for (auto other = next + 1; other != results.end() && group.size() < kMostResults; ++other) {
      if (node_of(*other) != nullptr && may_share_kernel(*node_of(*next), *node_of(*other)))
        group.push_back(*other);
    }
    if (group.size() > 1) materialise_together(std::move(group));
    // The rest were only worth a place in another's kernel, or will be materialised as its inputs.
    if (node_of(*next) == nullptr || std::ranges::find(wanted, *next) == wanted.end()) continue;
    // A signal's handler may materialise it meanwhile.
    const std::shared_ptr<Node> node = node_of(*next)->shared_from_this();
    const Array result = compute(node->expression, node->layout);
    if (node_of(*next) != nullptr) (*next)->fulfil(*result.storage);
  }
}

}  // namespace

void materialise(std::span<const StoragePtr> storages) { materialise_all(storages, false); }

void materialise_with_siblings(std::span<const StoragePtr> storages) { materialise_all(storages, true); }

}  // namespace pyker::array
