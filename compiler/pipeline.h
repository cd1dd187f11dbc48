// The order of the passes.
#pragma once

#include <string>
#include <vector>

#include "abi/pass_settings.h"
#include "frontend/options.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"
#include "ir/target.h"

namespace pyker::compiler {

/// The passes that every variant starts with.
void prepare(ir::Module& module, const abi::PassSettings& settings);

struct Tuning {
  ir::Target target;
  int launch_rank = 1;
  bool keeps_work_sizes = false;
  /// Unless it is 0, it overrides PassSettings::width.
  int width = 0;
  /// The plain entry point of a package, which people read and call.
  bool is_readable = false;
};

struct Outcome {
  /// What was decided on the way, a sentence each.
  std::vector<std::string> decisions;
  /// The one of those that says where float64 is used though no array has it; empty if it is not.
  std::string needless_doubles;
  /// Widths that give the same results, and may be quicker.
  std::vector<int> other_widths;
};

/// Takes a prepared module to one that an emitter has only to print.
Outcome finish(ir::Module& module, const Tuning& tuning, const frontend::Options& options,
               const abi::PassSettings& settings, ir::Assumptions& assumptions);

}  // namespace pyker::compiler
