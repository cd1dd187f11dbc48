// Machine code that runs for long lets the embedder's other threads run, and looks for interrupts.
#pragma once

#include <chrono>
#include <optional>

#include "runtime/embedder.h"

namespace pyker::runtime::native {

/// It starts with the embedder's lock held, and ends so.
class LongWork {
 public:
  using Clock = std::chrono::steady_clock;

  /// To be called now and then. It may let go of the lock. Throws if the user has asked to stop.
  void attend(Clock::time_point now) {
    if (!last_check_) last_check_ = now;
    if (!held_since_) held_since_ = now;
    if (!released_ && now - *held_since_ > kLong) released_.emplace();
    if (!is_interruptible_ || now - *last_check_ < kInterruptInterval) return;
    released_.reset();
    embedder().check_interrupt();
    released_.emplace();
    last_check_ = Clock::now();
  }

  void hold_lock() {
    released_.reset();
    held_since_.reset();
  }

 private:
  /// Taking the lock back can take milliseconds, so shorter work keeps it.
  static constexpr std::chrono::microseconds kLong{200};

  bool is_interruptible_ = !UninterruptedLaunches::are_wanted();
  std::optional<Clock::time_point> held_since_;
  std::optional<Clock::time_point> last_check_;
  std::optional<BlockingSection> released_;
};

}  // namespace pyker::runtime::native
