#include "runtime/launch/tuner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "runtime/binary_cache.h"
#include "runtime/stats.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

// Smaller or quicker launches are mostly the cost of launching.
constexpr double kFewestItems = 4096;
constexpr double kShortestLaunch = 1e-4;
// The trials take some twenty launches, and a few of those may be slow.
constexpr std::int64_t kFewestLaunches = 16;
// The first of them is not counted: some drivers finish compiling in it.
constexpr std::size_t kRunsPerCandidate = 6;
constexpr double kOff = -1;
constexpr double kHopelessRatio = 1.5;
constexpr double kRatioWorthAChange = 0.97;

/// How long a kernel must have run, in seconds.
double min_run_seconds() {
  static const double seconds = [] {
    const std::string text = system::environment("PYKER_AUTOTUNE");
    if (text.empty()) return 3.0;
    if (text == "off") return kOff;
    char* end = nullptr;
    const double given = std::strtod(text.c_str(), &end);
    // 0 is refused, since it could mean "never" or "at once".
    if (*end != '\0' || !(given > 0)) {
      throw std::invalid_argument(
          fmt::format("PYKER_AUTOTUNE must be off or a number of seconds above 0, not '{}'", text));
    }
    return given;
  }();
  return seconds;
}

double items_of(const abi::LaunchFacts& facts) {
  double items = 1;
  for (int axis = 0; axis < facts.rank; ++axis) items *= static_cast<double>(facts.global_size[axis]);
  return items;
}

int size_class(const abi::LaunchFacts& facts) { return std::ilogb(items_of(facts)) / 2; }

double median_after_first(std::vector<double> times) {
  std::sort(times.begin() + 1, times.end());
  return times[1 + (times.size() - 1) / 2];
}

std::string topic_of(const Implementation& baseline, const abi::LaunchFacts& facts) {
  return fmt::format("width for {}\n{}", size_class(facts), *baseline.source);
}

}  // namespace

bool Tuner::is_on() { return min_run_seconds() != kOff; }

Implementation* Tuner::variant(int width, const abi::LaunchFacts& facts) {
  Implementation& made = *variants_.emplace_back(make_(width, facts));
  made.decisions.insert(made.decisions.begin() + 1,
                        "Timed on this device, that was quicker than the first choice.");
  return &made;
}

Tuner::Search& Tuner::search_for(const Device& device, const abi::LaunchFacts& facts) {
  const auto [place, is_new] = searches_.try_emplace(size_class(facts));
  Search& search = place->second;
  if (!is_new) return search;
  search.next_sample = kFewestLaunches;
  if (const std::string best = load_measurement(device, topic_of(baseline_, facts)); !best.empty()) {
    search.winner = &baseline_;
    for (const int width : other_widths_) {
      if (best == std::to_string(width)) search.winner = variant(width, facts);
    }
  }
  return search;
}

Tuner::Selection Tuner::next(const Device& device, const abi::LaunchFacts& facts, bool may_wait) {
  if (items_of(facts) < kFewestItems || is_calibrating) return {&baseline_};
  const std::lock_guard lock(mutex_);
  Search& search = search_for(device, facts);
  Selection selection{search.winner != nullptr ? search.winner : &baseline_};
  if (search.winner == nullptr && may_wait) {
    if (search.candidates.empty()) {
      // A timed launch waits, so none is timed while the kernel cannot have run for long enough.
      const std::chrono::duration<double> age = Clock::now() - search.start;
      selection.is_timed = ++search.launches >= search.next_sample && age.count() >= min_run_seconds();
    } else {
      const auto runs = [](const Candidate& each) { return each.times.size(); };
      selection = {std::ranges::min_element(search.candidates, {}, runs)->implementation, true};
    }
  }
  const bool suits = selection.implementation == &baseline_ ||
                     all_hold(selection.implementation->entry_point->guards, facts);
  return suits ? selection : Selection{&baseline_};
}

void Tuner::record(const Device& device, const abi::LaunchFacts& facts, const Implementation& timed,
                   double seconds) {
  const std::lock_guard lock(mutex_);
  Search& search = search_for(device, facts);
  if (search.winner != nullptr) return;
  if (search.candidates.empty()) {
    search.next_sample = 2 * search.launches;
    if (seconds < kShortestLaunch || seconds * static_cast<double>(search.launches) < min_run_seconds())
      return;
    std::vector<Candidate> candidates{{0, &baseline_}};
    for (const int width : other_widths_) candidates.push_back({width, variant(width, facts)});
    search.candidates = std::move(candidates);
    return;
  }
  const auto candidate = std::ranges::find(search.candidates, &timed, &Candidate::implementation);
  if (candidate == search.candidates.end()) return;
  candidate->times.push_back(seconds / items_of(facts));
  pick_winner(search, device, facts);
}

void Tuner::pick_winner(Search& search, const Device& device, const abi::LaunchFacts& facts) {
  std::vector<Candidate>& candidates = search.candidates;
  const std::vector<double> baseline = candidates[0].times;
  if (baseline.size() < 2) return;
  const double to_beat = median_after_first(baseline);
  std::erase_if(candidates, [&](const Candidate& each) {
    return each.width != 0 && each.times.size() > 1 &&
           std::ranges::min(each.times) > kHopelessRatio * to_beat;
  });
  if (std::ranges::any_of(candidates,
                          [](const Candidate& each) { return each.times.size() < kRunsPerCandidate; }))
    return;
  const auto score = [](const Candidate& each) {
    return median_after_first(each.times) * (each.width == 0 ? kRatioWorthAChange : 1);
  };
  const Candidate best = *std::ranges::min_element(candidates, {}, score);
  search.winner = best.implementation;
  candidates.clear();
  store_measurement(device, topic_of(baseline_, facts), std::to_string(best.width));
}

void Tuner::withdraw(const Implementation& unable) {
  const std::lock_guard lock(mutex_);
  for (auto& [size, search] : searches_) {
    std::erase_if(search.candidates, [&](const Candidate& each) { return each.implementation == &unable; });
    if (search.winner == &unable) search.winner = &baseline_;
  }
}

}  // namespace pyker::runtime
