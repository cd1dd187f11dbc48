// How the frontend learns about all that lies outside a function: its arguments, globals and closure.
// The Python package answers from live objects, and the command line from the text of the files.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "frontend/syntax/tree.h"

namespace pyker::frontend {

/// A Python object, as far as the compiler cares.
struct Object {
  enum class Kind : std::uint8_t {
    /// Unusable in a kernel. `name` says what it is, with its article ("a list"), and `note` what to do.
    Unsupported,
    None,
    /// A number of type `type` whose value, `constant`, is compiled in.
    Constant,
    /// A number or an array of type `type`, passed at each launch as the argument numbered `argument`.
    /// The environment numbers these from 0 without gaps; `name` is what the user calls it.
    Argument,
    /// `elements`
    Tuple,
    /// A plain Python function, or a kernel, known to the environment as `handle`. Two functions that may
    /// behave differently have different handles; one that reaches itself must meet its own handle again.
    Function,
    /// A module of the user's, or another holder of attributes, known to the environment as `handle`.
    Namespace,
    /// One of the modules builtins, math, numpy, pyker and pyker.clrt, or a function or type in one of
    /// them. `name` is its dotted name: "math", "builtins.range", "pyker.clrt.barrier". The frontend
    /// resolves attributes of these, constants such as "math.pi" included.
    Library,
  };

  Kind kind = Kind::Unsupported;
  abi::ArgumentType type;
  abi::Scalar constant;
  int argument = 0;
  int handle = 0;
  std::string name;
  std::string note;
  std::vector<Object> elements;
};

struct FunctionSource {
  std::shared_ptr<const syntax::Module> module;
  const syntax::Stmt* definition = nullptr;  // A FunctionDef inside `module`.
};

/// Asked the same question twice during one compilation, an environment gives the same answer.
class Environment {
 public:
  virtual ~Environment() = default;

  /// Throws CompileError, at `use`, if the function's source cannot be had.
  virtual FunctionSource source(int function, const ir::SourceSpan& use) = 0;

  /// A name that is not local to `function`: from its closure, its globals or the built-ins.
  virtual std::optional<Object> lookup(int function, const std::string& name) = 0;

  virtual std::optional<Object> attribute(int holder, const std::string& name) = 0;

  /// The default value of one of the function's parameters.
  virtual std::optional<Object> default_value(int function, const std::string& parameter) = 0;
};

}  // namespace pyker::frontend
