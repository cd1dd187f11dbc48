// The graph of lazy arrays, and when one must be materialised.
//
// A lazy storage owns its Node, whose operands own the storages that it reads. So a temporary dies with
// the last expression that needs it. The embedder's lock guards the graph, and an Evaluation keeps other
// threads from evaluating while a build or a wait has released that lock.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "array/expression.h"
#include "array/graph_size.h"

namespace pyker::array {

class Node final : public runtime::LazyValue, public std::enable_shared_from_this<Node> {
 public:
  Node(Expression&& expression, Layout layout);
  ~Node() override;

  void run() override;
  void run_before_write() override;

  /// Whether anything but other nodes refers to its storage. Only speed depends on the answer.
  bool is_held() const { return owner.use_count() > uses_; }
  /// Whether the node is one view, perhaps converted.
  bool is_copy() const { return expression.function.empty() && expression.operands.size() == 1; }
  int uses_by_nodes() const { return uses_; }
  /// For a view of the real or the imaginary parts of its elements, the view of those elements.
  std::optional<Layout> elements_around(const Layout& parts) const;
  /// Replaces the expression with one that has the same value, and no lazy operand.
  void redefine(Expression&& equal);

  Expression expression;
  /// Dense, and all of its storage.
  const Layout layout;
  /// An upper bound, for itself and the lazy nodes that it depends on.
  GraphSize size;
  /// Greater for a node that was made later.
  std::uint64_t serial = 0;
  /// The size of all the arrays that it keeps alive, each as often as it is used.
  std::int64_t kept_bytes = 0;
  std::int64_t largest_kept_bytes = 0;
  /// A formula reads no array, so evaluating it again costs next to nothing.
  bool is_formula = true;
  bool was_fused = false;
  /// An assignment is writing over its operands, and will see to its value.
  bool is_being_assigned = false;
  /// The different views of it that expressions have taken.
  SmallVector<Layout, 1> views;
  /// How many elements those views and any gathers read.
  std::int64_t elements_read = 0;

 private:
  friend class Subgraph;

  int uses_ = 0;
  /// The last Subgraph that took it in, and its place there.
  std::uint64_t subgraph_ = 0;
  int place_ = 0;
};

/// Lazy nodes with all those that they depend on, each after its operands. It is valid until another is
/// made, or anything is materialised.
class Subgraph {
 public:
  struct Member {
    Node* node = nullptr;
    /// By the members, and by the expressions that were added.
    int uses = 0;
  };

  Subgraph();

  void add(Node& node);
  void add_operands_of(const Expression& expression);
  bool contains(const Node& node) const { return node.subgraph_ == id_; }
  static int place_of(const Node& member) { return member.place_; }

  SmallVector<Member, 32> members;

 private:
  std::uint64_t id_;
};

/// Null unless the storage is lazy.
Node* node_of(const StoragePtr& storage);

/// The lazy array with this value; its operands are broadcast already. It is evaluated at once on the
/// host, or if another library can write to an operand.
Array defer(Expression&& expression, Layout layout);

/// Materialises those operands that would otherwise be evaluated several times over.
void materialise_costly_operands(const Expression& expression);

/// The lazy storages that depend on `storage`, and that something outside the graph refers to.
std::vector<StoragePtr> held_readers(const runtime::Storage& storage);

/// Calls `release` once a few times as much as it holds has been allocated, if `storage` is still alive then.
void release_when_old(const StoragePtr& storage, std::function<void()> release);

/// The array itself, or that of which it is a lazy copy. The caller reads it before anything is written.
Array original_of(const Array& array);

/// Whether the two are sure to have the same elements now, by being the same view or the same expression.
bool have_same_values(const Array& first, const Array& second);

/// Gives `storage` the contents of `fresh`. Its lazy readers keep the old ones.
void replace_contents(const StoragePtr& storage, const StoragePtr& fresh);

/// One thread at a time may evaluate. They nest. The wait for another thread may be interrupted, and throws
/// then.
class Evaluation {
 public:
  Evaluation();
  ~Evaluation();
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
};

}  // namespace pyker::array
