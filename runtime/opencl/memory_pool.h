// A device's memory. Freed buffers are kept for reuse, since drivers allocate slowly.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "runtime/backend.h"
#include "runtime/opencl/api.h"

namespace pyker::runtime::opencl {

constexpr std::int64_t in_whole_words(std::int64_t bytes) {
  return (bytes + kAtomicWord - 1) / kAtomicWord * kAtomicWord;
}

class OpenCLBackend;

/// The size allocated for a request: above 4 KiB, at most 1/64 more, and never more than 2 MiB more.
std::int64_t size_class(std::int64_t bytes);

class MemoryPool {
 public:
  struct Usage {
    std::int64_t live_bytes = 0;
    std::int64_t idle_bytes = 0;
  };

  explicit MemoryPool(OpenCLBackend& backend) : backend_(backend) {}

  /// As in Backend. A buffer's next user is behind its last one in the queue.
  Buffer allocate(std::int64_t bytes);
  /// When dropped, the buffer will go back to the driver. Does nothing to one that no pool has allocated.
  static void never_reuse(const Buffer& buffer);

  /// Gives all idle buffers back to the driver.
  void trim();

  /// Caps live and idle bytes together, and returns the cap that there was. What is live already stays.
  std::int64_t set_limit(std::int64_t bytes);

  Usage usage();

 private:
  struct Recycler;
  struct IdleBuffer {
    Owned<cl_mem> memory;
    std::uint64_t freed_at = 0;
  };

  std::int64_t capacity() const;
  /// Null if there is no room.
  Owned<cl_mem> try_allocate(std::int64_t size);
  Owned<cl_mem> create(std::int64_t size);
  /// With `mutex_` held.
  void evict_down_to(std::int64_t idle_bytes);

  OpenCLBackend& backend_;
  std::mutex mutex_;
  std::multimap<std::int64_t, IdleBuffer> idle_;
  Usage usage_;
  std::atomic<std::int64_t> limit_{std::numeric_limits<std::int64_t>::max()};
  std::int64_t peak_live_bytes_ = 0;
  std::uint64_t frees_ = 0;
};

}  // namespace pyker::runtime::opencl
