// Which accesses of an unrolled loop body lie side by side in memory.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/analysis/ranges/linear.h"
#include "ir/expr_map.h"
#include "ir/module.h"

namespace pyker::ir {

class AdjacentAccesses {
 public:
  struct Place {
    /// Equal for accesses that differ only by a constant along the unit stride.
    int row = 0;
    /// How far it lies beyond the element that `column` names.
    std::int64_t distance = 0;
    /// Where that index is among the load's operands.
    std::size_t operand = 0;
  };

  /// `definitions` assigns each of its variables once, and stores nothing.
  AdjacentAccesses(const Module& module, const Expr& column, const Block& definitions);

  /// Empty unless the access moves along a unit stride with `column`, and its elements can make a vector.
  std::optional<Place> place_of(const Expr& load);

 private:
  struct Row {
    int buffer = 0;
    std::vector<Linear> operands;

    bool operator==(const Row&) const = default;
  };

  /// Right modulo 2^32, which determines a 32-bit address.
  Linear form_of(const Expr& expr);

  const Module& module_;
  std::map<int, Linear> variables_;
  ExprMap<int> symbols_;
  std::vector<Row> rows_;
};

}  // namespace pyker::ir
