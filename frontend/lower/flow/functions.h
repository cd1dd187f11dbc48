// Calls to Python functions.
//
// A function is lowered once for each combination of argument types and uniform arguments. So arrays need no
// passing, and arithmetic on the launch's own numbers is left to the host inside a helper too.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/lower/session.h"

namespace pyker::frontend {

struct Arguments {
  std::vector<Value> values;
  /// The names of the last few.
  std::vector<std::string> keywords;
};

/// Calls anything that can be called.
Value call_value(Code& caller, const Value& callee, Arguments arguments);

/// An argument whose instance the caller has a name for, and takes back after the call.
struct Loan {
  std::size_t argument;
  /// What it has become, if the function assigns to its fields.
  std::optional<Value> changed;
};

Value call_function(Code& caller, const Value& function, Arguments arguments, std::span<Loan> loans = {});

Value prelude_function(const syntax::Stmt& definition);
/// The value of a default, or of a decorator's keyword, in the prelude.
Value prelude_constant(const Code& code, const syntax::Expr& expr);
const syntax::Stmt& definition_of(Code& caller, const Value& function);

/// One value for each parameter, as Python matches them up. `fallback` gives the default of a parameter.
std::vector<Value> match_arguments(const Code& code, const std::string& name,
                                   const std::vector<syntax::Parameter>& parameters, Arguments arguments,
                                   const std::function<std::optional<Value>(std::size_t)>& fallback);

/// Refuses a definition with a kind of parameter, or of `def`, that cannot be compiled.
void check_definition(const syntax::Stmt& definition);

}  // namespace pyker::frontend
