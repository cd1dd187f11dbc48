#include "runtime/memory_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

constexpr std::int64_t kMiB = std::int64_t{1} << 20;
constexpr std::int64_t kAlwaysKeptBytes = 64 * kMiB;
constexpr std::size_t kMaxIdleBuffers = 1024;

std::int64_t size_to_allocate(const Device& device, std::int64_t bytes) {
  const std::int64_t least = in_whole_words(std::max<std::int64_t>(bytes, 1));
  if (device.quirks.reports_overruns) return least;
  return least <= device.max_buffer_bytes ? std::min(size_class(bytes), device.max_buffer_bytes)
                                          : size_class(bytes);
}

}  // namespace

std::int64_t size_class(std::int64_t bytes) {
  const auto magnitude = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  // Few classes for small buffers let a loop over growing slices reuse them.
  const std::int64_t step =
      std::clamp<std::int64_t>(magnitude / (magnitude < kMiB / 4 ? 4 : 64), 64, 2 * kMiB);
  return std::max<std::int64_t>((bytes + step - 1) / step, 1) * step;
}

struct MemoryPool::Recycler {
  MemoryPool& pool;
  std::int64_t size;
  Buffer memory;
  bool may_reuse = true;

  void operator()(BufferHandle /*handle*/) {
    if (pool.backend_.device().runs_opencl && system::is_forked_child()) return;
    Buffer freed = std::move(memory);
    const std::lock_guard lock(pool.mutex_);
    pool.usage_.live_bytes -= size;
    if (!may_reuse) return;
    pool.idle_.emplace(size, IdleBuffer{std::move(freed), ++pool.frees_});
    pool.usage_.idle_bytes += size;
    const Device& device = pool.backend_.device();
    const std::int64_t live = pool.usage_.live_bytes;
    std::int64_t most = device.memory_bytes / 4;
    // NumPy cannot ask for it back, and the process may be allowed far less than the machine has.
    if (device.uses_cpu_cores) most = std::min(most, live + kAlwaysKeptBytes);
    pool.evict_down_to(std::clamp<std::int64_t>(pool.capacity() - live, 0, most));
  }
};

void MemoryPool::never_reuse(const Buffer& buffer) {
  if (auto* recycler = std::get_deleter<Recycler>(buffer)) recycler->may_reuse = false;
}

Buffer MemoryPool::allocate(std::int64_t bytes) {
  const Device& device = backend_.device();
  const std::int64_t size = size_to_allocate(device, bytes);
  Buffer memory = try_allocate(size);
  for (const bool collects : {false, true}) {
    if (memory || size > capacity()) break;
    if (collects) embedder().collect_garbage();
    trim();
    // The driver frees a buffer only after the commands that use it.
    backend_.finish();
    memory = try_allocate(size);
  }
  if (!memory && limit_ < device.memory_bytes) {
    throw OutOfMemory(
        fmt::format("cannot allocate {} bytes on {}: pyker is using {} of the {} that memory_limit allows",
                    bytes, device.name, usage().live_bytes, limit_.load()));
  }
  if (!memory && device.is_native()) {
    throw OutOfMemory(
        fmt::format("cannot allocate {} bytes on {}: pyker is using {} MiB, and the system gives no more",
                    bytes, device.name, usage().live_bytes / kMiB));
  }
  if (!memory) {
    throw OutOfMemory(
        fmt::format("cannot allocate {} bytes on {}: pyker is using {} of its {} MiB, and it promises no "
                    "buffer above {} MiB",
                    bytes, device.name, usage().live_bytes / kMiB, device.memory_bytes / kMiB,
                    device.max_buffer_bytes / kMiB));
  }
  BufferHandle handle = memory.get();
  return {handle, Recycler{*this, size, std::move(memory), size >= least_kept_bytes_}};
}

std::int64_t MemoryPool::capacity() const { return std::min(limit_.load(), backend_.device().memory_bytes); }

std::int64_t MemoryPool::set_limit(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::int64_t before = limit_.exchange(bytes);
  evict_down_to(std::max<std::int64_t>(capacity() - usage_.live_bytes, 0));
  return before;
}

Buffer MemoryPool::try_allocate(std::int64_t size) {
  const Device& device = backend_.device();
  const std::lock_guard lock(mutex_);
  Buffer memory;
  // A new buffer would inherit a released one's stale record, so few are released. Small ones can be new.
  const bool has_stale_records = device.quirks.keeps_stale_shadow_memory;
  const bool may_reuse = !has_stale_records || size > 512;
  if (const auto found = idle_.find(size); found != idle_.end() && may_reuse) {
    memory = std::move(found->second.memory);
    idle_.erase(found);
    usage_.idle_bytes -= size;
  } else {
    // Drivers accept more than the device has, and fail or crash later.
    const std::int64_t live = usage_.live_bytes + size;
    if (live > capacity()) return nullptr;
    // The host's memory has other users, so there the pool must not raise the process's peak.
    const std::int64_t worth_keeping =
        device.uses_cpu_cores ? std::max<std::int64_t>(peak_live_bytes_ - live, 0) : peak_live_bytes_;
    const std::int64_t room = capacity() - live;
    evict_down_to(has_stale_records ? room : std::min(worth_keeping + kAlwaysKeptBytes, room));
    memory = source_(size);
    if (!memory) return nullptr;
  }
  usage_.live_bytes += size;
  peak_live_bytes_ = std::max(peak_live_bytes_, usage_.live_bytes);
  return memory;
}

void MemoryPool::evict_down_to(std::int64_t idle_bytes) {
  const std::size_t most = (backend_.device().quirks.keeps_stale_shadow_memory ? 48 : 1) * kMaxIdleBuffers;
  while (usage_.idle_bytes > idle_bytes || idle_.size() > most) {
    const auto oldest =
        std::ranges::min_element(idle_, {}, [](auto& entry) { return entry.second.freed_at; });
    usage_.idle_bytes -= oldest->first;
    idle_.erase(oldest);
  }
}

void MemoryPool::trim() {
  const std::lock_guard lock(mutex_);
  evict_down_to(0);
}

MemoryPool::Usage MemoryPool::usage() {
  const std::lock_guard lock(mutex_);
  return usage_;
}

}  // namespace pyker::runtime
