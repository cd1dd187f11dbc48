// Finds the quickest of a few variants, for a kernel that has run long enough to repay the builds.
//
// It launches nothing of its own: the user's launches cycle through the variants, and are timed. So there is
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

/// The autotuner of one implementation on one device. Threads may share it.
class Tuner {
 public:
  using Maker = std::function<std::unique_ptr<Implementation>(int width, const abi::LaunchFacts&)>;

  struct Selection {
    Implementation* implementation = nullptr;
    /// Whether `record` wants its time.
    bool is_timed = false;
  };

  /// Whether PYKER_AUTOTUNE allows tuning. Throws if that has a bad value.
  static bool is_on();

  Tuner(Implementation& baseline, std::vector<int> other_widths, Maker make)
      : baseline_(baseline), other_widths_(std::move(other_widths)), make_(std::move(make)) {}

  /// What this launch is to run. Unless it `may_wait`, it takes no part in the trials.
  Selection next(const Device& device, const abi::LaunchFacts& facts, bool may_wait);
  void record(const Device& device, const abi::LaunchFacts& facts, const Implementation& timed,
              double seconds);
  /// Drops a variant that the device turned out to be unable to run.
  void withdraw(const Implementation& unable);

 private:
  using Clock = std::chrono::steady_clock;

  struct Candidate {
    int width = 0;
    Implementation* implementation = nullptr;
    /// Seconds for each item.
    std::vector<double> times;
  };

  /// The search for launches of about one size.
  struct Search {
    Clock::time_point start = Clock::now();
    std::int64_t launches = 0;
    std::int64_t next_sample = 0;
    /// Empty before and after the trials. The baseline is first.
    std::vector<Candidate> candidates;
    Implementation* winner = nullptr;
  };

  Search& search_for(const Device& device, const abi::LaunchFacts& facts);
  Implementation* variant(int width, const abi::LaunchFacts& facts);
  void pick_winner(Search& search, const Device& device, const abi::LaunchFacts& facts);

  Implementation& baseline_;
  std::vector<int> other_widths_;
  Maker make_;
  std::mutex mutex_;
  std::map<int, Search> searches_;
  /// Variants are never dropped, since another thread may be launching one.
  std::vector<std::unique_ptr<Implementation>> variants_;
};

}  // namespace pyker::runtime
