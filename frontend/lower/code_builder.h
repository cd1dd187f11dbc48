// The IR builder, with what lowering Python's expressions needs on top.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/lower/values/value.h"
#include "frontend/options.h"
#include "ir/builder.h"

namespace pyker::frontend {

class Bindings;
struct Session;

class Code : public ir::Builder {
 public:
  Code(Session& session, bool is_prelude = false);

  Session& session;
  const Options& options;
  /// The prelude's code keeps the position of the user's call, and its indices are not checked.
  const bool is_prelude;
  /// Python ints wrap at 64 bits. The prelude sees to its own.
  bool ints_wrap;
  /// Those of the function, if there is one.
  Bindings* bindings = nullptr;
  /// How many times an expression has assigned to a name.
  int assignments = 0;

  bool is_in_program() const { return module().is_program; }

  /// What holds a Python float.
  DType python_float_type() const { return options.fastmath.single ? DType::Float32 : DType::Float64; }

  /// Refuses the program at the current position.
  [[noreturn]] void refuse(std::string message, std::string note = {}) const;
  /// Likewise, with a MissingAttribute.
  [[noreturn]] void refuse_attribute(std::string message, const std::string& note) const;

  /// An expression that may be written several times at little cost.
  Expr cheap(const Expr& expr, const std::string& name = "value");
  Number cheap(Number number);
  Value cheap(const Value& value);

  /// A program's passes want a choice between handles to be a variable. `suffix` is as for `map_leaves`.
  Expr kept_if_handle(const Expr& leaf, const std::string& suffix);

  /// A value that later stores and assignments cannot change. Its views still show what is stored.
  Value snapshot(const Value& value, const std::string& name = "value");
  /// The same, except that its element-wise expressions are left unevaluated.
  Value detached(const Value& value, const std::string& name = "value");

  /// Runs `lower`, which Python evaluates after the values in `earlier`. They are snapshotted first if it
  /// turns out to store or assign anything.
  Value after(std::vector<Value>& earlier, const std::function<Value()>& lower);

  /// The value of one side or the other. Each side's checks and calls happen only if it is chosen.
  Value choose(Expr condition, const std::function<Value()>& if_true, const std::function<Value()>& if_false);

  /// Applies `lower` to the `operands`, once for each case of any Choice among them. A case that is None
  /// and that `lower` refuses raises TypeError instead; so does any, with `any_may_fail`, as AttributeError.
  using ValueFunction = std::function<Value(const std::vector<Value>&)>;
  Value for_each_case(const std::vector<Value>& operands, const ValueFunction& lower,
                      bool any_may_fail = false);

  /// Applies `lower` to the numeric `operands`, once for each combination of types that they may have.
  using NumberFunction = std::function<Value(const std::vector<Number>&)>;
  Value for_each_type(const std::vector<Value>& operands, const NumberFunction& lower);
  /// The same, for one operand and a result that always has one IR type.
  Expr for_each_type(const Value& operand, const std::function<Expr(const Number&)>& lower);
  /// As `for_each_case`, and for each type of any Mixed operand too.
  Value for_each_form(const std::vector<Value>& operands, const ValueFunction& lower);

 private:
  /// The result of `lower(index)`, where `index` is the first of `count` cases that `is_taken`.
  Value one_of(std::size_t count, const std::function<Expr(std::size_t)>& is_taken,
               const std::function<Value(std::size_t)>& lower, std::size_t first = 0);
};

}  // namespace pyker::frontend
