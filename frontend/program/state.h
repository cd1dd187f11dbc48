// What the lowering of a whole program keeps beside its Session.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "frontend/lower/session.h"
#include "frontend/program/lower_program.h"

namespace pyker::frontend {

/// What a later line can tell about an earlier one. The program is lowered again until this stops growing.
struct Discoveries {
  using Forms = std::vector<abi::ValueForm>;

  struct List {
    bool changes = false;
    Forms items;
    bool is_outside = false;
  };
  struct Attribute : ProgramAttribute {
    Forms values;
  };

  /// By the place in the text that makes them. For one from outside, the line is its handle.
  std::map<std::tuple<const SourceFile*, int, int>, int> list_numbers;
  std::vector<List> lists;
  std::vector<Attribute> attributes;
  /// The dataclasses whose instances from outside are assigned to.
  std::set<int> changing_classes;
  /// Whether a call's result is also compiled for a list that is empty or lacks some of its types, and for a
  /// squeezed length of 1. That is given up if the code after it does not suit them all.
  bool foresees_odd_cases = false;
  bool ignores_odd_cases = false;
  bool has_grown = false;

  void add(Forms& forms, abi::ValueForm form) {
    if (std::ranges::count(forms, form) > 0) return;
    forms.push_back(std::move(form));
    has_grown = true;
  }
};

struct ProgramState {
  ProgramEnvironment& environment;
  Discoveries& discoveries;
  ir::Assumptions assumptions;
  /// The `prange` loops, and the elements of expressions, around what is being lowered.
  int prange_depth = 0;
  int element_depth = 0;
};

/// Counts one more level for as long as it lives. The counter may be null.
class Nesting {
 public:
  explicit Nesting(int* depth) : depth_(depth) {
    if (depth_ != nullptr) ++*depth_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() {
    if (depth_ != nullptr) --*depth_;
  }

 private:
  int* depth_;
};

/// Whether the program may rely on the condition: it is uniform and holds of the sample call, and so becomes
/// a guard. Outside a program, only a constant is assumed.
inline bool assume(const Code& code, const Expr& condition) {
  ProgramState* program = code.session.program;
  if (program == nullptr || !condition->uniform) return ir::is_true(condition);
  return program->assumptions.assume(condition);
}

/// The same for two lengths, which a made-up sample is no reason to doubt.
inline bool assume_equal_lengths(const Code& code, const Expr& are_equal) {
  ProgramState* program = code.session.program;
  if (program == nullptr || !are_equal->uniform) return ir::is_true(are_equal);
  return program->assumptions.assume_no_error(are_equal);
}

/// Stops the lowering of a statement that the next pass will know more about.
[[noreturn]] inline void start_again(const Code& code) {
  code.session.program->discoveries.has_grown = true;
  throw AlreadyReported();
}

}  // namespace pyker::frontend
