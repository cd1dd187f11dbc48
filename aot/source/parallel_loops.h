// The parallel loops of a file's offloaded functions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "aot/source/kernels.h"
#include "frontend/region/lower_region.h"

namespace pyker::aot {

struct LoopDefinition {
  frontend::Outline outline;
  /// A placeholder whose parameters are the loop's inputs, from which their types are chosen.
  KernelDefinition kernel;
  std::shared_ptr<const syntax::Stmt> placeholder;
  /// As in RegionArguments. Those that are Arguments have no numbers yet.
  std::vector<frontend::Object> bounds;
  bool is_pndrange = false;
};

/// In the order of the file, and unless `only` is empty, of those functions. Errors, and notes on the loops
/// that get no file, go to `report`.
std::vector<LoopDefinition> find_loops(FileEnvironment& environment, const std::vector<std::string>& only,
                                       Report& report);

void note_left_out(const frontend::Outline& loop, const std::string& reason, Report& report);

}  // namespace pyker::aot
