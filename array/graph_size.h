// Keeps the graph under each lazy array small enough for one kernel, however long a loop goes on.
#pragma once

#include "array/expression.h"

namespace pyker::array {

/// What the kernel for an expression would hold.
struct GraphSize {
  int operations = 1;
  /// Of 8 bytes each.
  int parameters = 0;
  /// The longest chain of operations since the graph was last counted.
  int uncounted_depth = 0;
  /// `Storage::allocated_bytes` when the graph began, or when its memory was last looked at.
  std::uint64_t allocated_before = 0;
};

/// How many parameters a kernel may take for one operand.
int parameters_for(const Operand& operand);
/// How many the inputs and the results of one kernel may have together.
int most_parameters(const runtime::Device& device);

/// The size of all the arrays that the expression's graph keeps alive.
std::int64_t exact_kept_bytes(const Expression& expression);

/// The size of the expression's graph, after materialising a part of it if it has grown too large.
GraphSize bounded_size(const Expression& expression);

}  // namespace pyker::array
