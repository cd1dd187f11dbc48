// The arrays and lists of one call of a whole function, by the handles that its machine code holds.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "abi/host_program.h"
#include "runtime/array.h"
#include "runtime/native/long_work.h"

namespace pyker::jit {

class Heap {
 public:
  using Handle = std::int64_t;

  struct Entry {
    abi::ArrayHeader header{};
    runtime::Array array;
    /// What the embedder keeps in the place of an array.
    std::shared_ptr<void> object;
    /// The heap has allocated its storage.
    bool is_own = false;
    std::uint64_t last_seen = 0;
  };

  /// Only `allocate` may be called without the embedder's lock, which it takes from `work` if it must.
  Heap(const runtime::Device& device, runtime::native::LongWork& work) : device_(device), work_(work) {}

  const runtime::Device& device() const { return device_; }
  std::int64_t null_address() const { return reinterpret_cast<std::intptr_t>(&entries_.front()); }
  Entry& at(Handle handle) const {
    return *reinterpret_cast<Entry*>(null_address() + handle);  // NOLINT(performance-no-int-to-ptr)
  }

  /// One that is never collected.
  Handle add_for_good(runtime::Array array);
  Handle add(runtime::Array array);
  Handle add(std::shared_ptr<void> object);
  /// Uninitialised. `live` has the handles that are still needed. Throws OutOfMemory.
  Handle allocate(abi::Layout layout, std::span<const Handle> live);
  /// Frees all that the others take, apart from small arrays that `allocate` can use again.
  void keep_only(std::span<const Handle> live);

  /// The view that these words of abi::ValueForm::Kind::Array stand for.
  runtime::Array view(const abi::ValueForm& form, const std::int64_t* words) const;

 private:
  Entry& unused_entry();
  Handle publish(Entry& entry) const;
  void collect(std::span<const Handle> live);
  Entry* take_spare(std::int64_t bytes);
  void drop_large_spares();
  void release(Entry& entry);

  const runtime::Device& device_;
  runtime::native::LongWork& work_;
  /// None is freed, since a stale handle may still be read. The first is the null one.
  std::deque<Entry> entries_{1};
  std::vector<Entry*> in_use_;
  /// Dead, with storage that nothing else holds. The most recent is last.
  std::vector<Entry*> spares_;
  std::vector<Entry*> unused_;
  std::uint64_t collections_ = 0;
};

/// The layout of a new array with these lengths, and the type and order of `form`.
abi::Layout layout_for(const abi::ValueForm& form, std::span<const std::int64_t> lengths);

}  // namespace pyker::jit
