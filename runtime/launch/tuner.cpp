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
constexpr std::size_t kRounds = 6;
constexpr double kOff = -1;
constexpr double kHopeless = 1.5;
constexpr double kWorthAChange = 0.97;

/// How long a kernel must have run, in seconds.
double patience() {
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

}  // namespace

bool Tuner::is_on() { return patience() != kOff; }

std::string Tuner::measurement_key(const Device& device, const abi::LaunchFacts& facts) const {
  return runtime::measurement_key(device, fmt::format("width for {}\n{}", size_class(facts), *usual_.source));
}

Implementation* Tuner::variant(int width, const abi::LaunchFacts& facts) {
  Implementation& made = *variants_.emplace_back(make_(width, facts));
  made.decisions.insert(made.decisions.begin() + 1,
                        "Timed on this device, that was quicker than the first choice.");
  return &made;
}

Tuner::Contest& Tuner::contest_for(const Device& device, const abi::LaunchFacts& facts) {
  const auto [place, is_new] = contests_.try_emplace(size_class(facts));
  Contest& contest = place->second;
  if (!is_new) return contest;
  contest.next_sample = kFewestLaunches;
  if (const auto note = BinaryCache().load(measurement_key(device, facts))) {
    contest.winner = &usual_;
    for (const int width : other_widths_) {
      if (*note == std::to_string(width)) contest.winner = variant(width, facts);
    }
  }
  return contest;
}

Tuner::Turn Tuner::next(const Device& device, const abi::LaunchFacts& facts, bool may_wait) {
  if (items_of(facts) < kFewestItems || is_calibrating) return {&usual_};
  const std::lock_guard lock(mutex_);
  Contest& contest = contest_for(device, facts);
  Turn turn{contest.winner != nullptr ? contest.winner : &usual_};
  if (contest.winner == nullptr && may_wait) {
    if (contest.entrants.empty()) {
      // A timed launch waits, so none is timed while the kernel cannot have run for long enough.
      const std::chrono::duration<double> age = Clock::now() - contest.start;
      turn.is_timed = ++contest.launches >= contest.next_sample && age.count() >= patience();
    } else {
      const auto runs = [](const Entrant& each) { return each.times.size(); };
      turn = {std::ranges::min_element(contest.entrants, {}, runs)->implementation, true};
    }
  }
  const bool suits =
      turn.implementation == &usual_ || all_hold(turn.implementation->entry_point->guards, facts);
  return suits ? turn : Turn{&usual_};
}

void Tuner::record(const Device& device, const abi::LaunchFacts& facts, const Implementation& timed,
                   double seconds) {
  const std::lock_guard lock(mutex_);
  Contest& contest = contest_for(device, facts);
  if (contest.winner != nullptr) return;
  if (contest.entrants.empty()) {
    contest.next_sample = 2 * contest.launches;
    if (seconds < kShortestLaunch || seconds * static_cast<double>(contest.launches) < patience()) return;
    std::vector<Entrant> entrants{{0, &usual_}};
    for (const int width : other_widths_) entrants.push_back({width, variant(width, facts)});
    contest.entrants = std::move(entrants);
    return;
  }
  const auto entrant = std::ranges::find(contest.entrants, &timed, &Entrant::implementation);
  if (entrant == contest.entrants.end()) return;
  entrant->times.push_back(seconds / items_of(facts));
  judge(contest, device, facts);
}

void Tuner::judge(Contest& contest, const Device& device, const abi::LaunchFacts& facts) {
  std::vector<Entrant>& entrants = contest.entrants;
  const std::vector<double> usual = entrants[0].times;
  if (usual.size() < 2) return;
  const double to_beat = median_after_first(usual);
  std::erase_if(entrants, [&](const Entrant& each) {
    return each.width != 0 && each.times.size() > 1 && std::ranges::min(each.times) > kHopeless * to_beat;
  });
  if (std::ranges::any_of(entrants, [](const Entrant& each) { return each.times.size() < kRounds; })) return;
  const auto score = [](const Entrant& each) {
    return median_after_first(each.times) * (each.width == 0 ? kWorthAChange : 1);
  };
  const Entrant best = *std::ranges::min_element(entrants, {}, score);
  contest.winner = best.implementation;
  entrants.clear();
  BinaryCache().store(measurement_key(device, facts), std::to_string(best.width));
}

void Tuner::withdraw(const Implementation& unable) {
  const std::lock_guard lock(mutex_);
  for (auto& [size, contest] : contests_) {
    std::erase_if(contest.entrants, [&](const Entrant& each) { return each.implementation == &unable; });
    if (contest.winner == &unable) contest.winner = &usual_;
  }
}

}  // namespace pyker::runtime
