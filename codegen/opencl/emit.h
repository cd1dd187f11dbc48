// Prints lowered IR as OpenCL C 1.2, and describes how to launch it.
#pragma once

#include <string>
#include <vector>

#include "abi/launch.h"
#include "ir/module.h"

namespace pyker::codegen {

/// One kernel function of the program.
struct Unit {
  /// It has no Check and no Parallel, and only the operations that `lower_arithmetic` leaves.
  const ir::Module* module = nullptr;
  /// Added to the module's name.
  std::string suffix;
  /// Sentences for the comment above it.
  std::vector<std::string> comment;
  /// It is compiled only under its own build options, so that a host that runs another does not wait for it.
  bool optional = false;
};

struct FloatRules {
  bool contract = false;
  bool reassociate = false;
};

struct Program {
  std::string source;
  /// One for each unit. The target, the rank and the guards are left for the caller to fill in.
  std::vector<abi::EntryPoint> entry_points;
};

/// Throws std::length_error if the text would be nested too deeply for a driver.
Program emit(const std::vector<Unit>& units, FloatRules rules);

}  // namespace pyker::codegen
