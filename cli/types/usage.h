// What the way a kernel uses its parameters says about their types.
//
// This only proposes types. The frontend then checks the kernel for them, and a launcher refuses others, so
// a wrong proposal is an error message and never a wrong answer.
#pragma once

#include <optional>
#include <vector>

#include "cli/source/kernels.h"

namespace pyker::cli {

struct Usage {
  bool is_array = false;
  /// Empty if nothing shows it.
  std::optional<int> rank;
  /// It, or its elements, flow into an index, a range, a shift count or a work size.
  bool is_integer = false;
};

/// One for each parameter.
std::vector<Usage> infer_usage(FileEnvironment& environment, const KernelDefinition& kernel);

}  // namespace pyker::cli
