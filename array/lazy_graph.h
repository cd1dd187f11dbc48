// The graph of lazy arrays, and when one must be materialised.
//
// A lazy storage owns its Node, whose operands own the storages that it reads. So a temporary dies with
// the last expression that needs it. The embedder's lock guards the graph, and an Evaluation keeps other
// threads from evaluating while a build or a wait has released that lock.
#pragma once

#include <memory>
#include <vector>

#include "array/expression.h"

namespace pyker::array {

class Node final : public runtime::LazyValue {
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

  Expression expression;
  /// Dense, and all of its storage.
  const Layout layout;
  /// At least the number of lazy nodes that it depends on, itself included.
  int weight = 1;
  /// The size of all the arrays that it keeps alive.
  std::int64_t kept_bytes = 0;
  /// A formula reads no array, so evaluating it again costs next to nothing.
  bool is_formula = true;
  bool was_fused = false;
  /// The different views of it that expressions have taken.
  SmallVector<Layout, 1> views;
  /// How many elements those views and any gathers read.
  std::int64_t elements_read = 0;

 private:
  int uses_ = 0;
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
