#pragma once

#include <string>
#include <vector>

#include "abi/pass_settings.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"
#include "ir/target.h"

namespace pyker::ir {

struct ScheduleOptions {
  /// These two are as in abi::PassSettings.
  abi::Vectorisation vectorisation = abi::Vectorisation::IfProfitable;
  int width = 0;
  Target target;
};

struct Schedule {
  /// A sentence on what was chosen.
  std::string summary;
  /// Those that are worth trying, and would change no result.
  std::vector<int> other_widths;
};

// Each replaces the Parallel loop by the share of it that one work-item runs, and sets the NDRange.

/// Neighbouring work-items take neighbouring elements, to coalesce, and several if each is little work.
Schedule schedule_for_gpu(Module& module, Assumptions& assumptions, const ScheduleOptions& options);

/// An item takes a long run of neighbouring elements, in a loop that the driver or `vectorise` can vectorise.
Schedule schedule_for_cpu(Module& module, Assumptions& assumptions, const ScheduleOptions& options);

/// A work-item for each combination of the indices, in one dimension, as a reader would expect.
Schedule schedule_plainly(Module& module, Assumptions& assumptions, const ScheduleOptions& options);

}  // namespace pyker::ir
