// The IR builder, with what lowering Python's expressions needs on top.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/lower/value.h"
#include "frontend/options.h"
#include "ir/builder.h"

namespace pyker::frontend {

class Code : public ir::Builder {
 public:
  Code(ir::Module& module, const Options& options) : Builder(module), options(options) {}

  const Options& options;

  /// What holds a Python float.
  DType python_float_type() const { return options.fastmath.single ? DType::Float32 : DType::Float64; }

  /// Refuses the program at the current position.
  [[noreturn]] void refuse(std::string message, std::string note = {}) const;

  /// An expression that may be written several times at little cost.
  Expr cheap(const Expr& expr, const std::string& name = "value");
  Number cheap(Number number);
  Value cheap(const Value& value);

  /// A value that later stores and assignments cannot change.
  Value snapshot(const Value& value, const std::string& name = "value");

  /// Runs `lower`, which Python evaluates after the values in `earlier`. They are snapshotted first if it
  /// turns out to store anything.
  Value after(std::vector<Value>& earlier, const std::function<Value()>& lower);

  /// The value of one side or the other. Each side's checks and calls happen only if it is chosen.
  Value choose(Expr condition, const std::function<Value()>& if_true, const std::function<Value()>& if_false,
               bool keeps_types = false);

  /// Applies `lower` to the numeric `operands`, once for each combination of types that they may have.
  using NumberFunction = std::function<Value(const std::vector<Number>&)>;
  Value for_each_type(const std::vector<Value>& operands, const NumberFunction& lower);
  /// The same, for one operand and a result that always has one IR type.
  Expr for_each_type(const Value& operand, const std::function<Expr(const Number&)>& lower);

 private:
  Value distribute(const std::vector<Value>& operands, std::vector<Number> chosen, std::size_t first_type,
                   const NumberFunction& lower);
};

}  // namespace pyker::frontend
