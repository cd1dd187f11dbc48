// What the functions of one kernel share while they are lowered.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "frontend/diagnostic.h"
#include "frontend/lower/code_builder.h"
#include "frontend/lower/values/locals.h"

namespace pyker::frontend {

/// Thrown on reading a value whose error has been reported already.
struct AlreadyReported {};

/// The handle of the prelude's functions, which the environment does not know.
inline constexpr int kPrelude = std::numeric_limits<int>::min();

struct ProgramState;

struct Session {
  Session(Environment& environment, const Options& options) : environment(environment), options(options) {}

  /// A helper that has been lowered for some arguments.
  struct Instance {
    int handle = 0;
    Dialect dialect = Dialect::Python;
    /// The user's line at which the errors of a prelude function are reported.
    std::pair<const SourceFile*, int> place;
    /// With one placeholder for every expression that is not uniform.
    std::vector<Value> arguments;
    /// The parameters whose instances the caller takes back, and those of them that are changed.
    std::vector<std::size_t> lent;
    std::vector<std::size_t> changed;
    int function = 0;
    /// Each expression in it that is not uniform stands for the next result of the function.
    Value result;
    std::vector<Diagnostic> errors;
  };

  /// A function that is being lowered, with all that its arguments hold apart from numbers.
  using Activation = std::pair<const syntax::Stmt*, std::string>;

  /// The value for an object from outside. `name` is how the code refers to it.
  Value value_of(Code& code, const Object& object, const std::string& name);

  /// The definition of a function, whose file the module then keeps alive.
  const syntax::Stmt& definition_of(int handle, const SourceSpan& use);
  /// The same function with no `match`, and no `:=` in the test of a `while`.
  const syntax::Stmt& desugared(const syntax::Stmt& definition);
  /// The definition that stands for some syntax. `make` is called the first time.
  const syntax::Stmt& definition_for(const void* syntax, const std::function<syntax::Stmt()>& make);
  const Locals& locals_of(const syntax::Stmt& definition, const std::vector<std::string>& captured);
  const ClassInfo& class_info(int handle);

  Environment& environment;
  Options options;
  /// Null unless a whole program is being lowered.
  ProgramState* program = nullptr;
  ir::Module module;
  std::vector<Diagnostic> errors;
  std::multimap<const syntax::Stmt*, Instance> instances;  // By definition.
  std::int64_t steps = 0;
  /// Outermost first.
  std::vector<Activation> call_stack;
  /// Of the innermost function of the user's that is being lowered.
  Dialect dialect = Dialect::Python;
  /// The loops around the current statement, in its callers too.
  int loop_depth = 0;
  int parameter_count = 0;
  /// The element of an array kernel's expression at an index.
  std::function<Value(Code&, const Value&)> fused_element;
  /// Lowers a call of the vectorized function that the kernel is for.
  std::function<Value(Code&, const std::vector<Value>&)> user_function;
  /// Lowers the calls that stand for a parallel loop's counters and its end.
  std::function<Value(Code&, const std::vector<Value>&)> region;

 private:
  std::map<int, FunctionSource> sources_;
  std::map<const syntax::Stmt*, const syntax::Stmt*> desugared_;
  std::map<const void*, syntax::Stmt> made_up_;
  std::map<const syntax::Stmt*, Locals> locals_;
  std::map<int, ClassInfo> classes_;
};

}  // namespace pyker::frontend
