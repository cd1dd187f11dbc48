// A device's memory. Freed buffers are kept for reuse, since drivers allocate slowly.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/opencl/api.h"

namespace pyker::runtime {

/// An atomic operation on a narrower element goes through the word that holds it.
constexpr std::int64_t kAtomicWord = 4;
constexpr std::int64_t in_whole_words(std::int64_t bytes) {
  return (bytes + kAtomicWord - 1) / kAtomicWord * kAtomicWord;
}

class Queue;

/// It may be dropped while commands that use it are outstanding: its next user is behind them in the queue.
using Buffer = std::shared_ptr<std::remove_pointer_t<cl_mem>>;

/// The size allocated for a request: above 4 KiB, at most 1/64 more, and never more than 2 MiB more.
std::int64_t size_class(std::int64_t bytes);

class MemoryPool {
 public:
  struct Usage {
    std::int64_t live_bytes = 0;
    std::int64_t idle_bytes = 0;
  };

  explicit MemoryPool(Queue& queue) : queue_(queue) {}

  /// The memory is committed, and holds anything. Throws OutOfMemory. May wait.
  Buffer allocate(std::int64_t bytes);

  /// Gives all idle buffers back to the driver.
  void trim();

  /// Caps live and idle bytes together, and returns the cap that there was. What is live already stays.
  std::int64_t set_limit(std::int64_t bytes);

  Usage usage();

 private:
  struct IdleBuffer {
    Owned<cl_mem> memory;
    std::uint64_t freed_at = 0;
  };

  std::int64_t capacity() const;
  /// Null if there is no room.
  Owned<cl_mem> try_allocate(std::int64_t size);
  Owned<cl_mem> create(std::int64_t size);
  void recycle(cl_mem memory, std::int64_t size);
  /// With `mutex_` held.
  void evict_down_to(std::int64_t idle_bytes);

  Queue& queue_;
  std::mutex mutex_;
  std::multimap<std::int64_t, IdleBuffer> idle_;
  Usage usage_;
  std::atomic<std::int64_t> limit_{std::numeric_limits<std::int64_t>::max()};
  std::int64_t peak_live_bytes_ = 0;
  std::uint64_t frees_ = 0;
};

}  // namespace pyker::runtime
