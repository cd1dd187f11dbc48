// Arrays whose elements are not worked out yet, and when they must be.
//
// A pending storage owns its Node, whose operands own the storages that it reads. So a temporary dies with
// the last expression that needs it. The embedder's lock guards the graph, and an Evaluation keeps other
// threads from evaluating while a build or a wait has released that lock.
#pragma once

#include <memory>
#include <vector>

#include "array/expression.h"

namespace pyker::array {

class Node final : public runtime::LazyValue {
 public:
  Node(Expression expression, Layout layout);
  ~Node() override;

  void run() override;
  void run_before_write() override;

  /// Whether anything but other nodes refers to its storage. Only speed depends on the answer.
  bool is_held() const { return owner.use_count() > uses_; }
  /// It is one view, perhaps converted.
  bool is_copy() const { return expression.function.empty() && expression.operands.size() == 1; }
  int uses_by_nodes() const { return uses_; }

  Expression expression;
  /// Dense, and all of its storage.
  const Layout layout;
  /// At least the number of pending nodes that it depends on, itself included.
  int weight = 1;
  /// Those of all the arrays that it keeps alive.
  std::int64_t kept_bytes = 0;
  /// It reads no array, so working it out again costs next to nothing.
  bool is_formula = true;
  bool was_fused = false;
  /// The different views of it that expressions have taken.
  std::vector<Layout> views;
  /// By those views, and by gathers.
  std::int64_t elements_read = 0;

 private:
  int uses_ = 0;
};

/// Null unless the storage is pending.
Node* node_of(const StoragePtr& storage);

/// The pending array with this value; its operands are broadcast already. It is evaluated at once on the
/// host, or if another library can write to an operand.
Array defer(Expression expression, Layout layout);

/// Evaluates those operands that would otherwise be worked out several times over.
void settle_costly_operands(const Expression& expression);

/// The pending storages that depend on `storage`, and that something outside the graph refers to.
std::vector<StoragePtr> held_readers(const runtime::Storage& storage);

/// Gives `storage` the contents of `fresh`. Its pending readers keep the old ones.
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
