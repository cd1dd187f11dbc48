#include "runtime/launch/watchdog_split.h"

#include <algorithm>
#include <array>
#include <limits>

namespace pyker::runtime {
namespace {

// The shortest common limit is Windows', 2 s.
constexpr double kChunkSeconds = 0.2;
// Other data would have to make it a hundred times slower to do harm.
constexpr double kQuickSeconds = 0.02;
// Later items may be heavier than those that were timed.
constexpr double kMostGrowth = 4;
constexpr std::int64_t kLeastItemsPerUnit = 256;

/// Equal for launches of one entry point with the same sizes and integers, which are what loops count by.
std::uint64_t hash_of(const abi::EntryPoint& entry_point, const abi::LaunchFacts& facts,
                      const WorkSizes& whole) {
  auto hash = reinterpret_cast<std::uint64_t>(&entry_point);
  const auto mix = [&](std::int64_t value) {
    hash = (hash ^ hash >> 32 ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
  };
  for (const std::int64_t size : whole.global.values) mix(size);
  for (const std::int64_t offset : whole.offset.values) mix(offset);
  for (const abi::Parameter& parameter : entry_point.parameters) {
    if (parameter.kind == abi::Parameter::Kind::Value && !abi::is_float(parameter.value.type))
      mix(abi::evaluate(parameter.value, facts).as_integer());
  }
  return hash;
}

/// Where a quick launch with that hash is remembered.
std::uint64_t& quick_launch_slot(std::uint64_t launch_hash) {
  static std::array<std::uint64_t, 1024> quick{};
  return quick[(launch_hash >> 32) % quick.size()];
}

}  // namespace

std::optional<WatchdogSplit> WatchdogSplit::plan(const Device& device, const abi::EntryPoint& entry_point,
                                                 const abi::LaunchFacts& facts, const WorkSizes& whole) {
  if (!device.has_watchdog || !entry_point.may_split || whole.global.has_zero()) return std::nullopt;
  const auto group = [&](int axis) { return whole.local.given() ? whole.local.values[axis] : 1; };
  const auto groups = [&](int axis) { return whole.global.values[axis] / group(axis); };
  WatchdogSplit split;
  for (int axis = 0; axis < whole.global.rank; ++axis) {
    if (groups(axis) >= groups(split.axis_)) split.axis_ = axis;
  }
  const int axis = split.axis_;
  const std::int64_t length = whole.global.values[axis];
  const std::int64_t slice = whole.global.product() / groups(axis);
  split.least_length_ = (device.compute_units * kLeastItemsPerUnit + slice - 1) / slice * group(axis);
  const bool offsets_fit = !device.quirks.truncates_offsets ||
                           whole.offset.values[axis] + length <= std::numeric_limits<std::int32_t>::max();
  if (split.least_length_ >= length || !offsets_fit) return std::nullopt;

  split.launch_hash_ = hash_of(entry_point, facts, whole);
  if (quick_launch_slot(split.launch_hash_) == split.launch_hash_) return std::nullopt;
  split.whole_ = whole;
  split.length_ = split.least_length_;
  return split;
}

WorkSizes WatchdogSplit::current() const {
  WorkSizes chunk = whole_;
  chunk.offset.rank = whole_.global.rank;
  chunk.offset.values[axis_] += begin_;
  chunk.global.values[axis_] = std::min(length_, whole_.global.values[axis_] - begin_);
  return chunk;
}

void WatchdogSplit::advance(double seconds) {
  begin_ += current().global.values[axis_];
  seconds_ += seconds;
  const double growth = kChunkSeconds / std::max(seconds, kChunkSeconds / kMostGrowth);
  const auto wanted = static_cast<std::int64_t>(static_cast<double>(length_) * growth);
  length_ = std::max<std::int64_t>(wanted / least_length_, 1) * least_length_;
  if (is_done() && seconds_ < kQuickSeconds) quick_launch_slot(launch_hash_) = launch_hash_;
}

}  // namespace pyker::runtime
