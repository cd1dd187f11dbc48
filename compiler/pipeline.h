// The order of the passes.
//
// PYKER_VERIFY=1 verifies the IR after every pass, as debug builds always do. PYKER_DUMP_IR=1 prints it to
// standard error after each, with the time that the pass took. PYKER_SKIP names optional passes to leave out.
#pragma once

#include <string>
#include <vector>

#include "abi/launch.h"
#include "frontend/options.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::compiler {

/// The passes that every variant starts with.
void prepare(ir::Module& module);

struct Tuning {
  abi::Target target = abi::Target::Any;
  int launch_rank = 1;
  bool keeps_work_sizes = false;
  /// As in ir::ScheduleOptions.
  int width = 0;
};

struct Outcome {
  /// What was decided on the way, a sentence each.
  std::vector<std::string> decisions;
  std::vector<int> other_widths;
};

/// Takes a prepared module to one that codegen can print.
Outcome finish(ir::Module& module, const Tuning& tuning, const frontend::Options& options,
               ir::Assumptions& assumptions);

}  // namespace pyker::compiler
