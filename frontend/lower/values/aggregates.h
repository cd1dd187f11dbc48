// Lowering for a package's plain entry point, which Options::keeps_structure asks for.
//
// Elsewhere a uniform number is written out wherever it is used, so a helper has a version for each set of
// them. Here an instance is always held in variables, and a helper takes its numbers as parameters,
// but for constant ints.
// That gives one function in C for each `def`, and one struct for each class.
#pragma once

#include <string>
#include <vector>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// The parts of a value that are to be structs: its instances and complex numbers that hold only numbers.
/// There are none unless the structure is kept, nor in the prelude.
class Aggregates {
 public:
  Aggregates(const Code& code, const Value& value);

  /// Whether the next of the value's leaves is in one. Ask once for each, in the order of `map_leaves`.
  bool next_is_member() { return next_ < is_member_.size() && is_member_[next_++]; }

  /// Tells the module of those that `held`, a value of the same form, has in new variables or in inputs.
  void declare(const Value& held, const std::string& name) const;

  /// What a function gives that returns `held`, whose uniform leaves are no results.
  std::vector<ir::Form> result_forms(const Value& held) const;

 private:
  struct Part {
    ir::Form form;
    std::size_t first_leaf = 0;
  };

  void find_in(Value value, const std::string& suffix);

  ir::Module& module_;
  bool is_wanted_;
  std::vector<Part> parts_;
  std::vector<bool> is_member_;
  std::size_t next_ = 0;
};

/// Tells the module of the arrays of records in a kernel's argument, if a struct can describe them.
void declare_records(ir::Module& module, const Object& argument, const std::string& name);

/// The lengths of an array argument's last axes, if the code has them built in. Those axes are in C order.
std::vector<std::int64_t> fixed_lengths(const Code& code, const Object& argument);

}  // namespace pyker::frontend
