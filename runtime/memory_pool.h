// A device's memory. Freed buffers are kept for reuse, since drivers allocate slowly, and new pages fault.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>

#include "runtime/backend.h"

namespace pyker::runtime {

constexpr std::int64_t in_whole_words(std::int64_t bytes) {
  return (bytes + kAtomicWord - 1) / kAtomicWord * kAtomicWord;
}

/// The size allocated for a request: at most a quarter more, from 256 KiB on 1/64, and never over 2 MiB more.
std::int64_t size_class(std::int64_t bytes);

class MemoryPool {
 public:
  struct Usage {
    std::int64_t live_bytes = 0;
    std::int64_t idle_bytes = 0;
  };

  /// Gives new memory of that size, or null if there is no room.
  using Source = std::function<Buffer(std::int64_t)>;

  /// A buffer below `least_kept_bytes` is counted, but not kept when it is freed.
  MemoryPool(Backend& backend, Source source, std::int64_t least_kept_bytes = 0)
      : backend_(backend), source_(std::move(source)), least_kept_bytes_(least_kept_bytes) {}

  /// As in Backend. A buffer's next user is behind its last one in the queue.
  Buffer allocate(std::int64_t bytes);
  /// When dropped, the buffer will go back to its source. Does nothing to one that no pool has allocated.
  static void never_reuse(const Buffer& buffer);

  /// Gives all idle buffers back to its source.
  void trim();

  /// Caps live and idle bytes together, and returns the cap that there was. What is live already stays.
  std::int64_t set_limit(std::int64_t bytes);

  Usage usage();

 private:
  struct Recycler;
  struct IdleBuffer {
    Buffer memory;
    std::uint64_t freed_at = 0;
  };

  std::int64_t capacity() const;
  /// Null if there is no room.
  Buffer try_allocate(std::int64_t size);
  /// With `mutex_` held.
  void evict_down_to(std::int64_t idle_bytes);

  Backend& backend_;
  const Source source_;
  const std::int64_t least_kept_bytes_;
  std::mutex mutex_;
  std::multimap<std::int64_t, IdleBuffer> idle_;
  Usage usage_;
  std::atomic<std::int64_t> limit_{std::numeric_limits<std::int64_t>::max()};
  std::int64_t peak_live_bytes_ = 0;
  std::uint64_t frees_ = 0;
};

}  // namespace pyker::runtime
