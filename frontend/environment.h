// How the frontend learns about all that lies outside a function: its arguments, globals and closure.
// The Python package answers from live objects, and the command line from the text of the files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "frontend/syntax/tree.h"
#include "ir/analysis/ranges/linear.h"
#include "ir/expr.h"

namespace pyker::frontend {

/// Whose rules the numbers in a function follow.
enum class Dialect : std::uint8_t {
  Python,
  Numba,
  /// With `error_model="numpy"`, under which a division by zero does not raise.
  NumbaWithoutZeroChecks,
};

/// The types that a vectorized function converts its inputs and its results to.
struct UfuncSignature {
  std::vector<abi::DType> inputs;
  /// Empty if they are left to the function.
  std::vector<abi::DType> outputs;
  /// The part of its text that `pyker compile` cannot read, if any. A call that gets this far is refused.
  std::optional<std::string> unreadable;

  bool operator==(const UfuncSignature&) const = default;
};

/// An OpenCL C function, as `pk.extern` declares it.
struct ExternDeclaration {
  struct Parameter {
    std::string name;
    ir::Type type;
    bool is_array = false;

    bool operator==(const Parameter&) const = default;
  };

  std::string c_name;
  std::vector<Parameter> parameters;
  std::optional<Parameter> result;
  /// The arrays that it stores to. Empty if `const` in the text is to decide.
  std::optional<std::vector<std::string>> writes;
  /// Where the text starts.
  std::string file;
  int line = 0;
  std::string text;

  bool operator==(const ExternDeclaration&) const = default;
};

/// A Python object, as far as the compiler cares.
struct Object {
  enum class Kind : std::uint8_t {
    /// Unusable in a kernel. `name` says what it is, with its article ("a list"), and `note` what to do.
    Unsupported,
    None,
    /// A number of type `type` whose value, `constant`, is compiled in.
    Constant,
    /// A Python int beyond int64, whose value, `large`, is compiled in.
    LargeInt,
    /// A number or an array of type `type`, passed at each launch as the argument numbered `argument`.
    /// The environment numbers these from 0 without gaps; `name` is what the user calls it.
    Argument,
    /// A complex number of type `type`, whose parts are the two `elements`.
    Complex,
    /// The text `name`.
    String,
    /// `elements`
    Tuple,
    /// A dataclass or a named tuple class, called `name`, and known to the environment as `handle`.
    Class,
    /// An instance of the class `handle`, whose `fields` have the values `elements`. For a whole program,
    /// `argument` is the instance's own handle.
    Instance,
    /// A NumPy record array with the rank of `type`. Each of its `fields` is an Argument or more Records.
    Records,
    /// A plain Python function, or a kernel, known to the environment as `handle`. Two functions that may
    /// behave differently have different handles; one that reaches itself must meet its own handle again.
    Function,
    /// A module of the user's, or another holder of attributes, known to the environment as `handle`.
    Namespace,
    /// One of the modules builtins, math, numpy, pyker and pyker.clrt, or a function or type in one of
    /// them. `name` is its dotted name: "math", "builtins.range", "pyker.clrt.barrier". The frontend
    /// resolves attributes of these, constants such as "math.pi" included.
    Library,
    /// The np.dtype `type`.
    DType,
    /// What np.finfo or np.iinfo gives for `type`.
    TypeLimits,
    /// The OpenCL C function `declaration`, which is called `name` in Python.
    Extern,
  };

  Kind kind = Kind::Unsupported;
  abi::ArgumentType type;
  abi::Scalar constant;
  int argument = 0;
  int handle = 0;
  std::string name;
  std::string note;
  std::vector<Object> elements;
  std::vector<std::string> fields;
  /// An array's rows have a vector's swizzles, or the fields of records are attributes too.
  bool has_named_parts = false;
  /// The function is applied to each element of arrays, as a ufunc is, with the first of `signatures` that
  /// fits.
  bool is_elementwise = false;
  Dialect dialect = Dialect::Python;
  /// `isinstance` asks the class's metaclass, and so may go by more than bases.
  bool has_instance_check = false;
  /// The Unsupported object is an attribute that a descriptor would have to compute.
  bool is_computed = false;
  /// The object is an enum's member, whose `.value` or whose `int(...)` is just its one element.
  bool has_enum_value = false;
  bool has_enum_int = false;
  /// The Function is a kernel, which a whole program launches.
  bool is_kernel = false;
  /// The Unsupported object is a source of random numbers, which the environment knows as `handle`.
  bool is_generator = false;
  std::vector<UfuncSignature> signatures;
  std::shared_ptr<const ExternDeclaration> declaration;
  ir::Wide large = 0;
  /// The bytes in one of the Records, and where each of their `fields` starts.
  std::int64_t record_bytes = 0;
  std::vector<std::int64_t> offsets;
  /// Of an Argument's last axes, if no launch can change them: those of a field, or all of a package's table.
  std::vector<std::int64_t> lengths;
  /// The elements of such a table in C order, if it is short.
  std::vector<abi::Scalar> table;
};

struct ClassInfo {
  struct Field {
    std::string name;
    bool in_init = true;
    bool keyword_only = false;
    bool compares = true;
  };

  std::string name;
  std::vector<Field> fields;
  bool is_tuple = false;
  bool is_frozen = false;
  /// The methods that `@dataclass` or `namedtuple` wrote, such as "__init__". They have no source.
  std::vector<std::string> generated;
  /// The handle of the base, for those of them that were written for a base's fields.
  std::map<std::string, int> inherited;
  /// Whether a generated `__init__` goes on to any `__post_init__`.
  bool calls_post_init = true;
  /// The handles of the classes that it is derived from.
  std::vector<int> bases;
  /// Why a kernel cannot make one; empty if it can.
  std::string problem;
};

/// Something in a class or in one of its bases.
struct Member {
  /// What reading it from an instance does. Unless it is Plain, `object` is a function.
  enum class Kind : std::uint8_t { Plain, Method, ClassMethod, Property };

  Kind kind = Kind::Plain;
  Object object;
  /// The member is a method of `object` or of `tuple`.
  bool is_built_in = false;
  /// The member is a descriptor with a `__set__`, other than a property.
  bool has_setter = false;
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
  virtual FunctionSource source(int function, const SourceSpan& use) = 0;

  /// A name that is not local to `function`: from its closure, its globals or the built-ins.
  virtual std::optional<Object> lookup(int function, const std::string& name) = 0;

  virtual std::optional<Object> attribute(int holder, const std::string& name) = 0;

  /// The default value of one of the function's parameters, or of a class's fields.
  virtual std::optional<Object> default_value(int function, const std::string& parameter) = 0;

  /// These three are asked only of an environment that has given a Class or an Instance.
  virtual std::optional<Object> default_factory(int /*handle*/, const std::string& /*field*/) { return {}; }
  virtual ClassInfo describe_class(int /*handle*/) { return {}; }
  virtual std::optional<Member> member(int /*handle*/, const std::string& /*name*/) { return std::nullopt; }

  /// A method or a property of the Namespace `holder`, which is then an instance of an ordinary class.
  virtual std::optional<Member> method_of(int /*holder*/, const std::string& /*name*/) {
    return std::nullopt;
  }

  /// Whether `base`, a class with an instance check, accepts the instances of `derived`, which is a
  /// Class, a Library type, or None for None's. Empty if that could depend on the instance.
  virtual std::optional<bool> is_subclass(const Object& /*derived*/, int /*base*/) { return std::nullopt; }

  /// If all the formula's inputs are hidden arguments for numbers that would otherwise be constants: its
  /// present value. The compiled code is then used only while the formula has that value.
  virtual std::optional<abi::Scalar> specialise_on(const abi::Formula& /*formula*/) { return std::nullopt; }

  /// The same for the test of a branch, whose formula may then read any scalar argument. An environment
  /// answers only once the code has failed to compile with both sides of its branches.
  virtual std::optional<abi::Scalar> specialise_test(const abi::Formula& formula) {
    return specialise_on(formula);
  }

  /// The Namespace of `pyker.random`, which is written in the kernel language.
  virtual Object random_module() { return {.name = "a module"}; }

  /// For an import inside a whole function. Empty if there is no such module.
  virtual std::optional<Object> import_module(const std::string& /*name*/) { return std::nullopt; }

  /// The names that a function can see, or the attributes of anything else, from which to suggest one.
  virtual std::vector<std::string> names_in(int /*handle*/) { return {}; }

  /// Sets a number aside for the kernel's abi::Log. It is empty if that is to follow the kernel's parameters.
  virtual std::optional<int> number_for_log() { return std::nullopt; }
};

}  // namespace pyker::frontend
