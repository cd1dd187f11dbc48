// What the lowering of a program needs to know of an OpenCL device.
#pragma once

#include <compare>
#include <cstdint>

namespace pyker::ir {

struct DeviceTraits {
  /// A power of two: 1 for a device on which work-groups gain nothing.
  std::int64_t group_size = 1;
  /// So many work-groups are sure to run at once, and can wait for each other. It is at most `group_size`.
  std::int64_t resident_groups = 1;
  /// A kernel must not run for long.
  bool has_watchdog = false;

  auto operator<=>(const DeviceTraits&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace pyker::ir
