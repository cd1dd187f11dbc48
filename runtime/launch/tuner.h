// Finds the quickest of a few variants, for a kernel that has run long enough to repay the builds.
//
// It launches nothing of its own: the user's launches take the variants in turn, and are timed. So there is
// no side effect to undo. The variants differ only in what no result depends on.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/launch/launchable.h"

namespace pyker::runtime {

/// For one implementation on one device. Threads may share it.
class Tuner {
 public:
  using Maker = std::function<std::unique_ptr<Implementation>(int width, const abi::LaunchFacts&)>;

  struct Turn {
    Implementation* implementation = nullptr;
    /// Its time is wanted for `record`.
    bool is_timed = false;
  };

  /// Whether PYKER_AUTOTUNE allows tuning. Throws if that has a bad value.
  static bool is_on();

  Tuner(Implementation& usual, std::vector<int> other_widths, Maker make)
      : usual_(usual), other_widths_(std::move(other_widths)), make_(std::move(make)) {}

  /// What this launch is to run. Unless it `may_wait`, it takes no part in the trials.
  Turn next(const Device& device, const abi::LaunchFacts& facts, bool may_wait);
  void record(const Device& device, const abi::LaunchFacts& facts, const Implementation& timed,
              double seconds);
  /// For a variant that the device turned out to be unable to run.
  void withdraw(const Implementation& unable);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entrant {
    int width = 0;
    Implementation* implementation = nullptr;
    /// Seconds for each item.
    std::vector<double> times;
  };

  /// For launches of about one size.
  struct Contest {
    Clock::time_point start = Clock::now();
    std::int64_t launches = 0;
    std::int64_t next_sample = 0;
    /// Empty before and after the trials. The usual implementation is first.
    std::vector<Entrant> entrants;
    Implementation* winner = nullptr;
  };

  Contest& contest_for(const Device& device, const abi::LaunchFacts& facts);
  Implementation* variant(int width, const abi::LaunchFacts& facts);
  std::string measurement_key(const Device& device, const abi::LaunchFacts& facts) const;
  void judge(Contest& contest, const Device& device, const abi::LaunchFacts& facts);

  Implementation& usual_;
  std::vector<int> other_widths_;
  Maker make_;
  std::mutex mutex_;
  std::map<int, Contest> contests_;
  /// They stay, since another thread may be launching one.
  std::vector<std::unique_ptr<Implementation>> variants_;
};

}  // namespace pyker::runtime
