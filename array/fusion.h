// Flattens an expression, with the lazy ones under it, into the steps of one kernel.
#pragma once

#include <optional>
#include <span>

#include "array/expression.h"
#include "frontend/fused.h"

namespace pyker::array {

using Layouts = SmallVector<Layout*, 8>;

/// Functions of steps that are no ufuncs.
inline constexpr std::string_view kRealPart = "numpy.real";
inline constexpr std::string_view kImaginaryPart = "numpy.imag";

struct Program {
  SmallVector<frontend::FusedStep, 8> steps;
  /// The steps whose values are stored, if there may be several. Otherwise that is the last.
  SmallVector<int, 2> results;
  /// What the steps read. Those that vary have one shape.
  Operands inputs;
  /// The lazy arrays that the steps evaluate on the way.
  SmallVector<std::weak_ptr<runtime::Storage>, 4> fused;

  /// Marks the `fused` arrays as used. Called when the program is going to run.
  void note_use() const;
  /// The layouts of the inputs that vary, after `others`.
  Layouts layouts(Layouts others);
};

/// The last step has the type `dtype`. An input may be lazy still, if it is better materialised.
Program fuse(const Expression& expression, DType dtype);

/// The results are the lazy storages, which have one shape and come after their operands. It takes as many
/// as one kernel has the parameters for, which may be none.
Program fuse_together(std::span<const StoragePtr> storages);

/// The same, with the expression as the first result. Empty unless all of them fit.
std::optional<Program> fuse_together(const Expression& expression, DType dtype,
                                     std::span<const StoragePtr> storages);

/// Makes one input of views that lie a few elements apart, as a stencil's do, so that loads can be reused.
void join_shifted_views(Program& program);

}  // namespace pyker::array
