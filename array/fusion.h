// Flattens an expression, with the lazy ones under it, into the steps of one kernel.
#pragma once

#include <vector>

#include "array/expression.h"
#include "frontend/fused.h"

namespace pyker::array {

struct Program {
  std::vector<frontend::FusedStep> steps;
  /// What the steps read. Those that vary have one shape.
  std::vector<Operand> inputs;
  /// The lazy arrays that the steps evaluate on the way.
  std::vector<std::weak_ptr<runtime::Storage>> fused;

  /// Marks the `fused` arrays as used. Called when the program is going to run.
  void note_use() const;
  /// The layouts of the inputs that vary, after `others`.
  std::vector<Layout*> layouts(std::vector<Layout*> others);
};

/// The last step has the type `dtype`. An input may be lazy still, if it is better materialised.
Program fuse(const Expression& expression, DType dtype);

/// Makes one input of views that lie a few elements apart, as a stencil's do, so that loads can be reused.
void join_shifted_views(Program& program);

}  // namespace pyker::array
