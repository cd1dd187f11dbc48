#include "array/graph_size.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <unordered_set>
#include <vector>

#include "array/lazy_graph.h"
#include "array/materialise.h"

namespace pyker::array {
namespace {

// With more operations, a kernel would save next to no memory traffic, and take long to build.
constexpr int kMostOperations = 256;

GraphSize exact_size(const Expression& expression) {
  Subgraph graph;
  graph.add_operands_of(expression);
  GraphSize size{static_cast<int>(graph.members.size()) + 1};
  SmallVector<const Operand*, 16> views;
  const auto count = [&](const Expression& each) {
    for (const Operand& operand : each.operands) {
      if (node_of(operand.storage) != nullptr) continue;
      const auto is_it = [&](const Operand* other) {
        return other->storage == operand.storage && runtime::same_elements(other->layout, operand.layout);
      };
      if (operand.storage && std::ranges::any_of(views, is_it)) continue;
      if (operand.storage) views.push_back(&operand);
      size.parameters += parameters_for(operand);
    }
  };
  count(expression);
  for (const Subgraph::Member& member : graph.members) {
    count(member.node->expression);
    member.node->size.uncounted_depth = 0;
  }
  return size;
}

bool fits(GraphSize size, const Expression& expression) {
  return size.operations <= kMostOperations &&
         size.parameters <= most_parameters(expression.settings.device());
}

/// A hash of the top `depth` levels of operations, which tells the statements of a loop apart.
std::size_t signature_of(const Node& node, int depth) {
  std::size_t hash = std::hash<std::string_view>()(node.expression.function);
  for (const Operand& operand : node.expression.operands) {
    const Node* below = depth > 1 ? node_of(operand.storage) : nullptr;
    hash = hash * 1000003 +
           (below != nullptr ? signature_of(*below, depth - 1) : static_cast<int>(operand.kind));
  }
  return hash;
}

/// Adds the held arrays of that shape which depend on the graph, as a loop's other variables do.
void add_other_variables(Subgraph& graph, const Expression& expression) {
  for (std::size_t place = 0; place < graph.members.size(); ++place) {
    const auto [node, uses] = graph.members[place];
    if (uses >= node->uses_by_nodes() || node->is_formula) continue;
    for (const StoragePtr& reader : held_readers(*node->owner.lock())) {
      if (std::ssize(graph.members) > std::ptrdiff_t{2} * kMostOperations) return;
      Node& other = *node_of(reader);
      if (other.layout.shape == expression.shape) graph.add(other);
    }
  }
}

/// The arrays that held the program's state at some earlier moment, when there were fewest. That moment is
/// chosen by the graph's form, rather than by where the limit fell. So a loop is cut at the same place in its
/// body each time, and meets the same kernel again.
std::vector<StoragePtr> state_at_cut(const Expression& expression) {
  constexpr int kSignatureDepth = 3;
  Subgraph graph;
  graph.add_operands_of(expression);
  add_other_variables(graph, expression);
  std::vector<const Node*> nodes;
  for (const Subgraph::Member& member : graph.members) nodes.push_back(member.node);
  std::ranges::sort(nodes, {}, &Node::serial);
  const std::size_t count = nodes.size();

  // Moments are places in `nodes`.
  std::vector<std::size_t> last_uses(count);
  const auto last_use = [&](const Node* node) -> std::size_t& {
    return last_uses[Subgraph::place_of(*node)];
  };
  for (std::size_t moment = 0; moment <= count; ++moment) {
    for (const Operand& operand : (moment < count ? nodes[moment]->expression : expression).operands) {
      if (const Node* node = node_of(operand.storage)) last_use(node) = moment;
    }
  }
  std::vector<int> deaths(count + 1);
  std::size_t cut = 0;
  std::pair<int, std::size_t> best{std::numeric_limits<int>::max(), 0};
  // It comes well before the end, where it is not yet known what will be used again. The numbers up to it
  // must leave its kernel parameters for the arrays.
  std::size_t end = 0;
  for (int room = most_parameters(expression.settings.device()) * 5 / 8; end < count * 3 / 4 && room > 0;
       ++end) {
    for (const Operand& operand : nodes[end]->expression.operands)
      room -= operand.storage ? 0 : parameters_for(operand);
  }
  int live = 0;
  for (std::size_t moment = 0; moment < end; ++moment) {
    const Node* node = nodes[moment];
    live -= deaths[moment];
    if (!node->is_formula && last_use(node) > moment) {
      ++live;
      ++deaths[last_use(node)];
    }
    if (moment < end / 3 || live > best.first) continue;
    if (const std::pair rank{live, signature_of(*node, kSignatureDepth)}; rank <= best) {
      best = rank;
      cut = moment;
    }
  }
  std::vector<StoragePtr> state;
  for (const Node* node : std::span(nodes).first(std::min(cut + 1, count))) {
    if (!node->is_formula && (node->is_held() || last_use(node) > cut)) state.push_back(node->owner.lock());
  }
  return state;
}

void cut_graph(const Expression& expression) {
  materialise(state_at_cut(expression));
  if (fits(exact_size(expression), expression)) return;
  std::vector<StoragePtr> operands;
  for (const Operand& operand : expression.operands) {
    if (operand.storage) operands.push_back(operand.storage);
  }
  materialise(operands);
}

}  // namespace

int parameters_for(const Operand& operand) {
  if (operand.kind == Operand::Kind::Number) return abi::is_complex(operand.layout.dtype) ? 2 : 1;
  return 2 + operand.layout.rank();
}

int most_parameters(const runtime::Device& device) {
  constexpr int kForLoops = 16;
  return static_cast<int>(std::clamp<std::int64_t>(device.max_parameter_bytes, 1024, 4096) / 8) - kForLoops;
}

std::int64_t exact_kept_bytes(const Expression& expression) {
  Subgraph graph;
  graph.add_operands_of(expression);
  std::unordered_set<const runtime::Storage*> kept;
  std::int64_t bytes = 0;
  const auto count = [&](const Expression& each) {
    for (const Operand& operand : each.operands) {
      if (operand.storage && node_of(operand.storage) == nullptr && kept.insert(operand.storage.get()).second)
        bytes += operand.storage->bytes();
    }
  };
  count(expression);
  for (const Subgraph::Member& member : graph.members) count(member.node->expression);
  return bytes;
}

GraphSize bounded_size(const Expression& expression) {
  // A count takes as long as the graph, so it is not made for each operation.
  constexpr int kDepthBetweenCounts = 8;
  constexpr int kHuge = 1 << 20;
  const std::uint64_t allocated = runtime::Storage::allocated_bytes();
  GraphSize size{.allocated_before = allocated};
  for (const Operand& operand : expression.operands) {
    const Node* node = node_of(operand.storage);
    const GraphSize own = node != nullptr ? node->size : GraphSize{0, parameters_for(operand), 0, allocated};
    size = {std::min(size.operations + own.operations, kHuge),
            std::min(size.parameters + own.parameters, kHuge),
            std::max(size.uncounted_depth, own.uncounted_depth + 1),
            std::min(size.allocated_before, own.allocated_before)};
  }
  // A loop that takes in a new array at each step must not keep them all.
  constexpr std::int64_t kNegligibleBytes = 16 << 20;
  const std::int64_t most_bytes =
      4 * Layout{.shape = expression.shape}.size() * abi::size_of(expression.dtype) + kNegligibleBytes;
  const bool has_aged = static_cast<std::int64_t>(allocated - size.allocated_before) > most_bytes;
  bool must_cut = has_aged && exact_kept_bytes(expression) > most_bytes;
  if (!must_cut && size.uncounted_depth >= kDepthBetweenCounts && !fits(size, expression)) {
    // The sum counts a shared term once for each use.
    const std::uint64_t before = size.allocated_before;
    size = exact_size(expression);
    size.allocated_before = before;
    must_cut = !fits(size, expression);
  }
  if (must_cut) {
    cut_graph(expression);
    size = exact_size(expression);
  }
  if (must_cut || has_aged) {
    size.allocated_before = runtime::Storage::allocated_bytes();
    Subgraph graph;
    graph.add_operands_of(expression);
    for (const Subgraph::Member& member : graph.members)
      member.node->size.allocated_before = size.allocated_before;
  }
  return size;
}

}  // namespace pyker::array
