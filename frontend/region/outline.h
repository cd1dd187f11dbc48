// A parallel loop, taken out of its function: what it reads, reduces and leaves, from its text alone.
#pragma once

#include <string>
#include <vector>

#include "frontend/environment.h"
#include "frontend/region/liveness.h"
#include "frontend/region/loop_carried.h"

namespace pyker::frontend {

/// An attribute that the loop assigns to counts as a name, such as "self.total".
struct Outline {
  /// Keeps the text alive.
  FunctionSource source;
  /// The function's, with the loop's line.
  std::string name;
  syntax::Stmt loop;
  /// What it takes from the function, each with a place that reads it.
  std::vector<std::pair<std::string, SourceSpan>> inputs;
  std::vector<Carried> carried;
  /// The other names whose last values are needed afterwards. The caller computes the loop's own variable.
  std::vector<std::string> kept;
  /// What it assigns to that a helper could read behind its back: names, and the last parts of attributes.
  NameSet shared_names;
  NameSet shared_attributes;
  /// How many loops inside it could be made a part of it.
  int inner_loops = 0;
  /// Why it cannot run on a device.
  std::vector<Diagnostic> errors;
};

/// Outlines the `for` statement on that line. Only a missing one throws.
Outline outline_loop(const FunctionSource& source, int line);

}  // namespace pyker::frontend
