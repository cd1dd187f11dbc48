// A number that a parallel loop reduces. Its name starts each iteration afresh, and the body runs as written.
//
// A least or greatest value, or a truth, starts from its first value, which may count any number of times.
// Any other is accumulated: its terms are totalled by type, and the host combines the totals with the first
// value.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "frontend/lower/values/local_values.h"
#include "frontend/region/loop_carried.h"
#include "frontend/region/results.h"

namespace pyker::frontend {

/// What lowering the loop has shown of a name's terms.
struct Terms {
  /// Where they are accumulated, each is the type that the first value gets from such a term.
  std::set<NumberType> types;
  /// No loop could add enough of them to overflow 64 bits.
  bool are_small = true;

  bool operator==(const Terms&) const = default;
};

class ReductionVariable {
 public:
  /// Relies on `terms` as they are now, and adds to them. Refuses a `first` value that is no number.
  ReductionVariable(const Code& code, const Carried& carried, Value first, Terms& terms);

  const Carried& carried() const { return carried_; }
  const std::string& name() const { return carried_.name; }
  /// Whether the loop must be lowered again.
  bool has_new_terms() const;
  /// Whether its totals may show that only the iterations' own order gives its value.
  bool may_need_order() const;

  /// What the name starts each iteration with.
  Value start(Code& code);
  /// Further locals, which must start as False. Each tells that the iteration has met a term of some type.
  std::vector<std::string> flags() const;
  /// What the body is to combine the name with.
  Value take(Code& code, const Value& term, bool is_subtracted);

  /// These two go around code that runs or not according to the value so far.
  void enter_conditional(const Code& code);
  void leave_conditional(const Code& code) const;
  /// Whether some name shows the buffer already when such code starts.
  bool outlives_conditional(int buffer) const { return earlier_buffers_.contains(buffer); }

  void finish(Code& code, Results& results) const;

 private:
  bool is_extreme() const;
  bool is_truth() const;
  ir::AtomicOp op() const;
  std::string flag_for(NumberType type) const;

  PartialResult::Form form_for(const Code& code, NumberType type, NumberType widest) const;
  Value start_partials(Code& code);
  NumberType type_with(const Code& code, NumberType term) const;
  Value accumulate(Code& code, const Value& term, bool is_subtracted);

  /// Whether NumPy rounds the first value to the terms' one type for each comparison, so that it can start
  /// so.
  bool compares_as(const Terms& terms) const;
  Expr key_of(Code& code, const Value& value, const Expr& is_better) const;
  void finish_extreme(Code& code, Results& results, const Value& value) const;
  void finish_truth(Code& code, Results& results, const Value& value) const;

  const Carried& carried_;
  Value first_;
  NumberType first_type_;
  Terms known_;
  Terms& terms_;
  std::vector<PartialResult> partials_;
  /// The name itself gathers an iteration's terms for the one partial result. Otherwise each term goes
  /// straight to its own.
  bool gathers_ = false;

  LocalValues earlier_values_;
  int earlier_assignments_ = 0;
  std::set<int> earlier_buffers_;
};

/// Sets a name of the loop's body to True, if there is such a name.
void set_flag(Code& code, const std::string& flag);

/// The value that a name of the loop's body has here, which may be Unset.
Value value_of_local(const Code& code, const std::string& name);

}  // namespace pyker::frontend
