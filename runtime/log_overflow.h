// A launch that prints more than its log holds is undone, and run again with a longer log.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "runtime/launch.h"

namespace pyker::runtime {

bool prints(const abi::Log& log);

/// The caller's array for the log, which at first has the length that the signature gives.
struct LogMemory {
  /// Word 0.
  std::function<std::int64_t()> words_wanted;
  /// Puts that many zeros in its place.
  std::function<void(std::int64_t words)> renew;
};

/// Calls `launch`, whose kernel prints, until all its messages fit. `arguments` may lack those of the
/// signature's last ones that `launch` makes anew. Throws a KernelError if lines are missing after all.
void launch_until_log_fits(const abi::Signature& signature, std::span<const LaunchArgument> arguments,
                           const LogMemory& log, const std::function<void()>& launch);

}  // namespace pyker::runtime
