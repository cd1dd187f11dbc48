// Notices a program that spends its time between operations, rather than in them. Each operation is counted,
// and once in thousands of tiny ones Python looks at who is calling.
#pragma once

#include <algorithm>
#include <cstdint>

#include "python/native/bridge.h"

namespace pyker::python {

/// The unit is the overhead of an operation on scalars of the native device.
class TinySteps {
 public:
  static void note_scalar() { spend(1); }

  static void note(const runtime::Device& device, std::int64_t elements) {
    constexpr std::int64_t kArrayOverhead = 4;
    const std::int64_t work = elements >> (device.has_parallel_groups ? 14 : 10);
    if (work <= kArrayOverhead) return spend(kArrayOverhead - work);
    credit_ = std::min(credit_ + work, kMostCredit);
  }

 private:
  static constexpr std::int64_t kBetweenSamples = 1 << 14;
  static constexpr std::int64_t kMostCredit = 64 * kBetweenSamples;

  static void spend(std::int64_t overhead) {
    if ((credit_ -= overhead) >= 0) return;
    credit_ = kBetweenSamples;
    bridge().module.attr("sample_tiny_steps")();
  }

  /// The interpreter's lock guards it.
  static inline std::int64_t credit_ = kBetweenSamples;
};

}  // namespace pyker::python
