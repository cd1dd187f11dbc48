// What the way a kernel uses its parameters says about their types.
//
// This only proposes types. The frontend then checks the kernel for them, and a launcher refuses others, so
// a wrong proposal is an error message and never a wrong answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "aot/source/kernels.h"

namespace pyker::aot {

struct Usage {
  bool is_array = false;
  /// Empty if nothing shows it.
  std::optional<int> rank;
  /// The parameter, or its elements, flow into an index, a range, a shift count or a work size.
  bool is_integer = false;
  /// The parameter is only ever tested for truth.
  bool is_flag = false;
  /// The parameter meets whole arrays, and could as well have another rank.
  bool is_doubtful = false;
  /// Why, if that is not plain to see: ", as ...".
  std::string cause_of_doubt;
  /// Set if it can be neither an array nor a number: "it calls 'f'".
  std::string obstacle;
};

/// One for each parameter.
std::vector<Usage> infer_usage(frontend::Environment& environment, const KernelDefinition& kernel);

}  // namespace pyker::aot
