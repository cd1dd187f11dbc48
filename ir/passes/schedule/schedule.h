#pragma once

#include <string>
#include <vector>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

enum class Lanes : std::uint8_t { Never, WhereTheyPay, WhereTheyFit };

inline constexpr int kGreatestWidth = 16;

struct ScheduleOptions {
  Lanes lanes = Lanes::WhereTheyPay;
  /// The indices for each item on a GPU, and the lanes on a CPU: a power of two, or 0 to leave it open.
  int width = 0;
};

struct Schedule {
  /// A sentence on what was chosen.
  std::string summary;
  /// Those that are worth trying, and would change no result.
  std::vector<int> other_widths;
};

// Each replaces the Parallel loop by the share of it that one item runs, and sets the NDRange.

/// Neighbouring items take neighbouring elements, and an item takes several if each is little work.
Schedule schedule_for_gpu(Module& module, Assumptions& assumptions, ScheduleOptions wishes);

/// An item takes a long run of neighbouring elements, in a loop that the driver or `vectorise` can vectorise.
Schedule schedule_for_cpu(Module& module, Assumptions& assumptions, ScheduleOptions wishes);

}  // namespace pyker::ir
