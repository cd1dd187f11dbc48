// How an iteration hands in its part of the loop's results, and how those are described to the host.
#pragma once

#include <string>
#include <vector>

#include "frontend/region/partial_results.h"

namespace pyker::frontend {

Expr is_last_item();

/// Each description is JSON, as python/pyker/_offload/results.py reads it.
class Results {
 public:
  explicit Results(Code& code) : code_(code) {}

  /// The partial result counts only if `has_come` holds in some iteration.
  void fold(const PartialResult& partial, const Expr& has_come = ir::boolean(true));
  /// The names get the values of the iteration that wins an ir::Reduction::Kind::Choice, if any takes part.
  void choose(const std::vector<std::string>& names, const std::vector<Value>& values, ir::AtomicOp op,
              const Expr& rank, const Expr& key, const Expr& condition);
  /// The name gets the copy of its array that the loop has changed, if `is_assigned` holds in some iteration.
  void replace(const std::string& name, const Expr& is_assigned);
  /// The name gets the value from the last iteration that assigns to it.
  void keep(const std::string& name, const Value& value);

  std::string finish();

 private:
  /// The row that tells whether the condition held in any iteration; 0 if it always does.
  int flag_row(const std::string& name, const Expr& condition);
  /// Each value comes back as a new object.
  void refuse_sharing(const std::string& name, const Value& value) const;

  Code& code_;
  std::vector<std::string> descriptions_;
  std::vector<std::string> last_names_;
  std::vector<Value> last_values_;
  std::vector<std::string> aliases_;
};

}  // namespace pyker::frontend
