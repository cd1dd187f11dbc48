// Prints expressions, with only the brackets and casts that C needs or a reader would want.
#pragma once

#include <string>
#include <vector>

#include "codegen/opencl/helpers.h"
#include "codegen/opencl/interface.h"

namespace pyker::codegen {

/// A driver's workaround in a plain entry point xors numbers with this, which the macro PYKER_OPAQUE does.
inline constexpr std::string_view kOpaqueZero = "(int)get_work_dim() >> 2";

/// The type of a variable.
std::string type_name(ir::Type type);

/// A number for where C converts it to its type anyway.
std::string bare_literal(abi::Scalar value);

class ExpressionPrinter {
  friend std::string bare_literal(abi::Scalar value);

 public:
  ExpressionPrinter(const ir::Module& module, const Interface& interface, const ir::Target& target,
                    Helpers& helpers)
      : variable_names(module.variables.size()),
        module_(module),
        interface_(interface),
        target_(target),
        helpers_(helpers) {}

  /// By id, for the variables in scope.
  std::vector<std::string> variable_names;

  /// The text for where C converts to its type anyway: an assignment, an argument, a condition.
  std::string converted(const ir::Expr& expr);
  /// The element that a Load names, to assign to.
  std::string element(const ir::Expr& load);
  /// The statement, without its semicolon, as `x += 1` where it can be.
  std::string assignment(const ir::Expr& target, const ir::Expr& value);

 private:
  /// From the loosest to the tightest.
  enum class Binding : std::uint8_t {
    Conditional,
    Or,
    And,
    Bits,
    Comparison,
    Shift,
    Sum,
    Product,
    Unary,
    Atom
  };

  struct Text {
    std::string text;
    Binding binding = Binding::Atom;
  };

  /// With the expression's own type in C.
  Text exact(const ir::Expr& expr);
  /// Perhaps with a narrower type, or as a bare literal.
  Text loose(const ir::Expr& expr);
  /// Two operands that C brings to their common type.
  std::pair<Text, Text> pair(const ir::Expr& left, const ir::Expr& right);
  /// vector_expressions.cpp has these four, which print SIMD code.
  Text vector(const ir::Expr& expr);
  /// A mask whose lanes have `bytes` bytes.
  Text mask(const ir::Expr& expr, int bytes);
  Text across_lanes(const ir::Expr& expr);
  /// A load, unless there is something to be `stored`.
  std::string masked_access(const ir::Expr& load, const std::string& stored);
  bool holds_halves(const ir::Expr& load) const;
  Text operation(const ir::Expr& expr);
  Text infix(ir::Op op, const ir::Expr& left, const ir::Expr& right);
  Text conversion(const ir::Expr& expr);
  Text call(const std::string& function, const std::vector<ir::Expr>& arguments, bool has_prototype);
  static Text literal(abi::Scalar value, bool typed);
  static std::string within(Binding binding, const Text& text);

  const ir::Module& module_;
  const Interface& interface_;
  const ir::Target& target_;
  Helpers& helpers_;
};

}  // namespace pyker::codegen
