// Running counts for the whole process.
#pragma once

#include <atomic>
#include <cstdint>

namespace pyker::runtime {

struct Stats {
  std::atomic<std::int64_t> launches{0};
  std::atomic<std::int64_t> fallbacks{0};
  /// Programs built from source, having been found neither in memory nor on disk.
  std::atomic<std::int64_t> compiles{0};
  std::atomic<std::int64_t> bytes_to_device{0};
  std::atomic<std::int64_t> bytes_to_host{0};
};

inline Stats stats;

/// The calling thread is measuring a device, which is none of the user's work.
inline thread_local bool is_calibrating = false;

inline void count(std::atomic<std::int64_t>& total, std::int64_t more = 1) {
  if (!is_calibrating) total += more;
}

}  // namespace pyker::runtime
