// Prints the instructions that evaluate an expression.
#pragma once

#include <map>

#include "codegen/float_rules.h"
#include "codegen/native/interface.h"
#include "codegen/native/memory.h"

namespace pyker::codegen::native {

/// The name of a helper's LLVM function; empty if its one expression is printed at each call instead.
std::string helper_name(const ir::Function& helper);

class ExpressionPrinter {
 public:
  ExpressionPrinter(const ir::Module& module, Interface& interface, Instructions& code, FloatRules rules)
      : module_(module), interface_(interface), code_(code), rules_(rules) {}

  Value print(const ir::Expr& expr);
  std::vector<Value> print(std::span<const ir::Expr> exprs);
  Element element(const ir::Expr& load);
  void assign(const ir::Expr& variable, const Value& value) { code_.store(place_of(variable), value); }

 private:
  const std::string& place_of(const ir::Expr& variable);
  Value lazily(const ir::Expr& test, const ir::Expr& if_true, const ir::Expr& if_false);
  /// Each lane as an int64, by scalar arithmetic that LLVM can fold into addresses.
  std::vector<Value> widened_lanes(const ir::Expr& index);
  Value across_lanes(const ir::Expr& expr);
  Value call(const abi::Builtin& builtin, const std::vector<Value>& arguments);
  Value call_helper(const ir::Function& helper, const std::vector<Value>& arguments);

  const ir::Module& module_;
  Interface& interface_;
  Instructions& code_;
  FloatRules rules_;
  std::map<int, std::string> places_;
  /// The parameters of the helpers that are being printed in place.
  std::map<int, Value> bound_;
};

}  // namespace pyker::codegen::native
