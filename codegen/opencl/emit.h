// Prints lowered IR as OpenCL C 1.2, and describes how to launch it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "codegen/float_rules.h"
#include "ir/module.h"
#include "ir/target.h"
#include "support/comments.h"

namespace pyker::codegen {

/// One kernel function of the program.
struct Unit {
  /// With no Check and no Parallel, and only the operations that `lower_arithmetic` leaves.
  const ir::Module& module;
  const ir::Target& target;
  /// Gets the name, the parameters, the work sizes, the error sites and what a device needs.
  abi::EntryPoint& entry;
  /// Added to the module's name.
  std::string suffix;
  /// Sentences for the comment above it.
  std::vector<std::string> comment;
  /// An optional kernel is compiled only under its own build options, so no host waits for it in vain.
  bool optional = false;
  /// Set for the entry point that people read and call, as is `describe_call`. That gives more sentences for
  /// the comment, once `entry` is filled in.
  const CommentsByFile* comments = nullptr;
  std::function<std::vector<std::string>()> describe_call;
};

/// Throws std::length_error if the text would be nested too deeply for a driver.
std::string emit(const std::vector<Unit>& units, FloatRules rules);

}  // namespace pyker::codegen
