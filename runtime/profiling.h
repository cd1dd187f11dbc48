// Times launches, copies and builds for the embedder, while it asks for that.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/device.h"
#include "runtime/embedder.h"
#include "runtime/stats.h"

namespace pyker::runtime {

/// How many profiles are being taken.
inline std::atomic<int> open_profiles{0};

inline bool is_profiling() { return open_profiles.load(std::memory_order_relaxed) > 0 && !is_calibrating; }

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  /// The rules for a warning apply.
  void report(Activity activity, const std::string& name, const Device& device, std::int64_t bytes) const {
    if (is_profiling()) embedder().record_activity(activity, name, device.name, seconds(), bytes);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace pyker::runtime
