// How an iteration hands in its share of the loop's results.
//
// A reduced name starts each iteration afresh: from the identity, or from its first value where that can be
// counted any number of times. The body runs as written, and what the name then holds is contributed.
#pragma once

#include <string>
#include <vector>

#include "frontend/lower/code.h"
#include "frontend/region/carried.h"

namespace pyker::frontend {

/// Whether an iteration starts from the identity.
bool counts_start_once(Carried::Kind kind);
Value identity_for(Code& code, Carried::Kind kind, NumberType type);

/// The type that all the value's types promote to. Refuses a value that is no number.
NumberType common_type(const Code& code, const Carried& carried, const Value& value);

/// Each description is JSON, as python/pyker/_offload/results.py reads it.
class Results {
 public:
  explicit Results(Code& code) : code_(code) {}

  /// `may_be_idle` if no iteration need have updated the name.
  void reduce(const Carried& carried, const Value& start, const Value& value,
              const std::vector<Value>& companions, bool may_be_idle);
  /// The name gets the value from the last iteration that assigns to it.
  void keep(const std::string& name, const Value& value);

  std::string finish();

 private:
  /// Returns its first row.
  int contribute(ir::Reduction reduction, std::vector<Expr> values,
                 const Expr& condition = ir::boolean(true));
  void fold(const Carried& carried, ir::AtomicOp op, const Value& value, bool may_be_idle);
  void choose(const std::vector<std::string>& names, const std::vector<Value>& values, ir::AtomicOp op,
              const Expr& rank, const Expr& key, const Expr& condition);

  Code& code_;
  std::vector<std::string> descriptions_;
  std::vector<std::string> last_names_;
  std::vector<Value> last_values_;
};

}  // namespace pyker::frontend
