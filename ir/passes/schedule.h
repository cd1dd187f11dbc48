#pragma once

#include <string>

#include "ir/analysis/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

// Each replaces the Parallel loop by the share of it that one item runs, sets the NDRange, and returns a
// sentence on what it chose.

/// Neighbouring items take neighbouring elements, and an item takes several if each is little work.
std::string schedule_for_gpu(Module& module, Assumptions& assumptions);

enum class Lanes : std::uint8_t { Never, WhereTheyPay, WhereTheyFit };

/// An item takes a long run of neighbouring elements, in a loop that the driver or `vectorise` can vectorise.
std::string schedule_for_cpu(Module& module, Assumptions& assumptions, Lanes lanes);

}  // namespace pyker::ir
