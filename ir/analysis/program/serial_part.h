// What a program does besides its parallel loops.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct SerialPart {
  /// A `prange` loop runs in order.
  bool has_prange = false;
  bool allocates = false;
  /// For anything but `print` and its result.
  bool needs_python = false;
  /// With those in parallel loops, where passes may have moved a check.
  std::vector<int> lines_that_may_overflow;
};

SerialPart find_serial_part(const Module& program);

}  // namespace pyker::ir
