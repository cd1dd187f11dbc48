// Cuts a long launch into short ones, for a device whose display would reset it after a few seconds.
#pragma once

#include <cstdint>
#include <optional>

#include "abi/launch.h"
#include "runtime/work_sizes.h"

namespace pyker::runtime {

/// The chunks start small, and grow while they prove quick. The embedder's lock must be held.
class WatchdogSplit {
 public:
  /// Empty if the launch should go whole: it cannot be cut, or one like it was quick.
  static std::optional<WatchdogSplit> plan(const Device& device, const abi::EntryPoint& entry_point,
                                           const abi::LaunchFacts& facts, const WorkSizes& whole);

  bool is_done() const { return begin_ == whole_.global.values[axis_]; }
  WorkSizes current() const;
  /// The current chunk has ended, after so long.
  void advance(double seconds);

 private:
  WatchdogSplit() = default;

  WorkSizes whole_;
  std::uint64_t launch_hash_ = 0;
  int axis_ = 0;
  /// Along that axis. A length is a multiple of the least, and so of the group's.
  std::int64_t begin_ = 0;
  std::int64_t length_ = 0;
  std::int64_t least_length_ = 0;
  double seconds_ = 0;
};

}  // namespace pyker::runtime
