// What the functions of one kernel share while they are lowered.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "frontend/diagnostic.h"
#include "frontend/lower/code.h"
#include "frontend/lower/locals.h"

namespace pyker::frontend {

/// Thrown on reading a value whose error has been reported already.
struct AlreadyReported {};

struct Session {
  Session(Environment& environment, const Options& options) : environment(environment), options(options) {}

  /// A helper that has been lowered for some arguments.
  struct Instance {
    int handle = 0;
    /// With one stand-in for every expression that is not uniform.
    std::vector<Value> arguments;
    int function = 0;
    /// Each expression in it that is not uniform stands for the next result of the function.
    Value result;
    std::vector<Diagnostic> errors;
  };

  /// The value for an object from outside. `name` is how the code refers to it.
  Value value_of(const Code& code, const Object& object, const std::string& name);

  /// The definition of a function, whose file the module then keeps alive.
  const syntax::Stmt& definition_of(int handle, const ir::SourceSpan& use);
  const Locals& locals_of(const syntax::Stmt& definition);

  Environment& environment;
  Options options;
  ir::Module module;
  std::vector<Diagnostic> errors;
  std::vector<Instance> instances;
  /// The functions being lowered, outermost first.
  std::vector<int> call_stack;

 private:
  std::map<int, FunctionSource> sources_;
  std::map<const syntax::Stmt*, Locals> locals_;
};

}  // namespace pyker::frontend
