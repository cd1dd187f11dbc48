#include "array/assign.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "array/lazy_graph.h"
#include "array/materialise.h"
#include "array/store.h"
#include "runtime/host_array.h"

namespace pyker::array {
namespace {

bool reads_elsewhere_in(const Program& program, const Array& target) {
  return std::ranges::any_of(program.inputs,
                             [&](const Operand& input) { return array::reads_elsewhere_in(input, target); });
}

bool is_all_of_storage(const Array& array) {
  return array.layout.offset == 0 && runtime::is_dense(array.layout) &&
         array.layout.size() * abi::size_of(array.layout.dtype) == array.storage->bytes();
}

/// The lazy array that the expression stores as it is, if a view of the target can stand for it afterwards.
Node* value_assigned(const Array& target, const Expression& expression) {
  const Operand& source = expression.operands.front();
  Node* node = node_of(source.storage);
  if (node == nullptr || !expression.function.empty() || source.kind != Operand::Kind::View ||
      source.taken_as != target.layout.dtype || node->layout.dtype != target.layout.dtype ||
      !runtime::same_elements(source.layout, node->layout))
    return nullptr;
  const bool is_distinct = runtime::packed_layout(target.layout).extent().end == source.storage->bytes() &&
                           !runtime::may_overlap_itself(target.layout);
  return is_distinct ? node : nullptr;
}

/// Lazy readers of the target that need not be materialised before it is written, since that write keeps
/// their values. In `a[1:] = a[1:] * 2`, the program still holds the right side while it is assigned.
class SparedReaders {
 public:
  explicit SparedReaders(const Array& target) : target_(target), writes_(target.storage->write_count()) {}
  SparedReaders(const SparedReaders&) = delete;
  SparedReaders& operator=(const SparedReaders&) = delete;

  /// An exception may have come before the write, or after it.
  ~SparedReaders() {
    for (const auto& [reader, result] : readers_) {
      Node* node = node_of(reader);
      if (node == nullptr) continue;
      node->is_being_assigned = false;
      if (target_.storage->write_count() == writes_) continue;
      if (result) {
        reader->fulfil(*result);
        continue;
      }
      node->redefine(Expression::copy_of(target_, node->expression.settings));
      target_.storage->add_reader(node->shared_from_this());
    }
  }

  /// The kernel stores the reader's value in `result`. With none, it becomes a lazy copy of the target.
  void add(const StoragePtr& reader, StoragePtr result = nullptr) {
    if (Node* node = node_of(reader)) node->is_being_assigned = true;
    readers_.emplace_back(reader, std::move(result));
  }

 private:
  const Array& target_;
  std::uint64_t writes_;
  SmallVector<std::pair<StoragePtr, StoragePtr>, 2> readers_;
};

/// Has the assignment's own kernel store the readers, if they all can be its results. Returns false if it has
/// done nothing.
bool store_with_readers(const Array& target, const Expression& expression, std::vector<StoragePtr> readers,
                        SparedReaders& spared) {
  constexpr std::size_t kMostReaders = 6;
  const Settings& settings = expression.settings;
  const auto suits = [&](const StoragePtr& reader) {
    const Node& node = *node_of(reader);
    return node.layout.shape == target.layout.shape && node.expression.settings == settings;
  };
  if (readers.size() > kMostReaders || !std::ranges::all_of(readers, suits)) return false;
  std::optional<Program> program = fuse_together(expression, target.layout.dtype, readers);
  if (!program || reads_elsewhere_in(*program, target)) return false;
  std::vector<Array> outs{target};
  for (const StoragePtr& reader : readers) {
    // Allocation may run the collector, and so any code.
    const Node* node = node_of(reader);
    std::optional<Array> out =
        node != nullptr ? try_allocate(settings.device(), Layout(node->layout)) : std::nullopt;
    if (!out) return false;
    outs.push_back(std::move(*out));
  }
  for (std::size_t place = 0; place < readers.size(); ++place)
    spared.add(readers[place], outs[place + 1].storage);
  store_together(std::move(*program), outs, Into::UsersArray, settings);
  return true;
}

/// Returns false if it has done nothing.
bool assign_whole_storage(const Array& target, const Expression& expression) {
  const Layout& layout = target.layout;
  const Settings& settings = expression.settings;
  Program program = fuse(expression, layout.dtype);
  if (node_of(target.storage) == nullptr && !target.storage->has_readers() &&
      !reads_elsewhere_in(program, target)) {
    store(std::move(program), target, Into::UsersArray, settings);
    return true;
  }
  // New memory for the target lets its readers stay lazy, and needs no copy afterwards.
  const std::optional<Array> fresh = try_allocate(settings.device(), layout);
  if (!fresh) return false;
  store(std::move(program), *fresh, Into::NewMemory, settings);
  replace_contents(target.storage, fresh->storage);
  return true;
}

}  // namespace

bool reads_elsewhere_in(const Operand& input, const Array& target) {
  if (!input.storage) return false;
  // Two storages may have borrowed the same memory.
  const std::shared_ptr<std::byte> memory = input.storage->lent_memory();
  const std::shared_ptr<std::byte> target_memory = target.storage->lent_memory();
  if (input.storage != target.storage && !(memory && target_memory)) return false;
  const runtime::HostArray read{memory.get(), input.layout};
  // A launch packs an irregular array once for each time that it is passed.
  const bool is_in_place = input.kind == Operand::Kind::View && memory == target_memory &&
                           runtime::same_elements(input.layout, target.layout) && read.is_regular();
  return !is_in_place && runtime::may_share_bytes(read, {target_memory.get(), target.layout});
}

void assign(const Array& target, const Expression& expression) {
  const Layout& layout = target.layout;
  const Settings& settings = expression.settings;
  if (layout.size() == 0) return;
  const Operand& first = expression.operands.front();
  if (expression.function.empty() && first.kind == Operand::Kind::View && first.storage == target.storage &&
      first.taken_as == layout.dtype && runtime::same_elements(first.layout, layout)) {
    return;
  }
  const Evaluation evaluation;
  materialise_costly_operands(expression);
  if (is_all_of_storage(target) && !target.storage->is_shared() && assign_whole_storage(target, expression))
    return;
  target.storage->materialise();
  SparedReaders spared(target);
  if (target.storage->has_readers()) {
    std::vector<StoragePtr> readers = held_readers(*target.storage);
    if (value_assigned(target, expression) != nullptr && std::erase(readers, first.storage) > 0)
      spared.add(first.storage);
    if (!readers.empty() && store_with_readers(target, expression, readers, spared)) return;
    materialise(readers);
  }
  target.storage->prepare_for_write();
  Program program = fuse(expression, layout.dtype);
  if (reads_elsewhere_in(program, target)) {
    const Layout dense = runtime::dense_layout(layout.dtype, layout.shape,
                                               runtime::memory_order(std::array{&layout}, layout.rank()));
    program = fuse(Expression::copy_of(compute(std::move(program), dense, settings), settings), layout.dtype);
  }
  store(std::move(program), target, Into::UsersArray, settings);
}

}  // namespace pyker::array
