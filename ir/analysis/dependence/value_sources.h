// The integers that a value follows: `2 * x[i + 1]` follows `i + 1`. Two items that differ in one of them
// cannot count on having the same value. Where it is unclear whether a value follows one, that is left out.
#pragma once

#include <map>
#include <vector>

#include "ir/analysis/dependence/index_values.h"

namespace pyker::ir {

class ValueSources {
 public:
  using Variables = std::map<int, std::vector<Affine>>;

  ValueSources(const Module& module, IndexValues& values) : module_(module), values_(values) {}

  std::vector<Affine> of(const Expr& value);
  void assign(const Expr& variable, const Expr& value) { variables[variable->id] = of(value); }

  /// Joins two paths.
  static void keep_common(Variables& kept, const Variables& other);
  /// What is known after a loop, whose own symbols start at `first`.
  Variables without_symbols_from(int first) const;

  Variables variables;

 private:
  void gather(const Expr& value, std::vector<Affine>& sources);

  const Module& module_;
  IndexValues& values_;
};

}  // namespace pyker::ir
