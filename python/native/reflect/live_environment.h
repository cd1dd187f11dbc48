// Answers the frontend's questions from live objects, and traces them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/environment.h"
#include "python/native/reflect/trace.h"

namespace pyker::python {

/// What earlier compilations of a kernel found at the end of each path that leads to a number.
struct NumberHistory {
  struct Entry {
    abi::ArgumentType type;
    abi::Scalar first_value;
    bool has_changed = false;
  };

  std::map<std::string, Entry> by_path;
};

/// What a formula of a launch's numbers must give for the compiled code to be right.
struct Guard {
  abi::Formula formula;
  abi::Scalar value;
};

/// `arguments` are as LiveEnvironment::arguments gives them.
abi::LaunchFacts scalar_facts(std::span<const Value> arguments);

/// Which of the numbers that have been seen to change become hidden arguments.
enum class Promotion : std::uint8_t { All, Floats, None };

/// What a parameter is for. It is one byte, since a call compares those of all its parameters.
enum ParameterMark : char {
  kPlainParameter = '-',
  kConstParameter = 'c',
  kVectorParameter = 'v',  // Annotated with a vector type.
  kLoopInput = 'i',        // What a parallel loop takes from its function.
  kLoopLength = 'n',       // A length of its pndrange.
  kProgramInput = 'p',     // An argument of a whole function.
};

/// Those that a whole function changes. They are alive for as long as it is being compiled.
using ChangingLists = std::set<PyObject*>;

/// What a kernel's environments share while it is compiled for a package.
struct PackageScope {
  struct Table {
    std::string path;
    std::string name;
    Value value;
  };

  /// The global arrays that have been met. They are the arguments that follow the parameters.
  std::vector<Table> tables;
  /// Names that the kernel's work sizes have, besides its own.
  nb::dict names;
  /// Gives a file's name in the output.
  nb::object file_name;
  /// Nothing in the package can change a table, so code may have its elements built in.
  bool embeds_tables = false;
};

/// A handle is the number of the step that first reached the object.
class LiveEnvironment final : public frontend::Environment {
 public:
  static constexpr int kKernel = 0;

  LiveEnvironment(nb::handle function, std::string kernel_name, NumberHistory& history, Promotion promotion,
                  std::size_t first_argument, const ChangingLists& changing_lists);

  /// `mark` is a ParameterMark. Raises TypeError or OverflowError if a kernel cannot take the value.
  frontend::Object parameter(int index, const std::string& name, const Value& value, char mark);

  /// To be called after the last `parameter`. Gives the Argument of each table that is known so far.
  std::vector<frontend::Object> compile_for_package(std::shared_ptr<PackageScope> scope);

  frontend::FunctionSource source(int function, const SourceSpan& use) override;
  std::optional<frontend::Object> lookup(int function, const std::string& name) override;
  std::optional<frontend::Object> attribute(int holder, const std::string& name) override;
  std::optional<frontend::Object> default_value(int function, const std::string& parameter) override;

  std::optional<frontend::Object> default_factory(int handle, const std::string& field) override;
  frontend::ClassInfo describe_class(int handle) override;
  std::optional<frontend::Member> member(int handle, const std::string& name) override;
  std::optional<frontend::Member> method_of(int holder, const std::string& name) override;
  std::optional<bool> is_subclass(const frontend::Object& derived, int base) override;
  std::optional<abi::Scalar> specialise_on(const abi::Formula& formula) override;
  std::optional<abi::Scalar> specialise_test(const abi::Formula& formula) override;
  frontend::Object random_module() override;
  std::vector<std::string> names_in(int handle) override;
  std::optional<int> number_for_log() override;
  std::optional<frontend::Object> import_module(const std::string& name) override;

  /// A whole function may use lists and dicts, even if it has no parameter to say that it is one.
  void serve_program() { is_for_program_ = true; }
  /// From now on, only the side of a branch that the scalar arguments take is compiled.
  void follow_flags() { follows_flags_ = true; }
  /// Whether that would make any difference.
  bool has_met_flag() const { return has_met_flag_; }
  void let_list_change(int handle) { changing_lists_.insert(reached_.at(handle).object.ptr()); }
  const ChangingLists& changing_lists() const { return changing_lists_; }
  const Trace& trace() const { return trace_; }
  /// Those before `first_argument` are Missing, and so is any log.
  const Values& arguments() const { return arguments_; }
  const std::vector<Guard>& guards() const { return guards_; }
  bool has_promoted() const { return !promoted_.empty(); }
  bool has_met_pyker_numpy() const { return has_met_pyker_numpy_; }
  /// The object of each handle.
  Reached reached() const;

 private:
  /// A Field is inside an argument, and is refused only if the kernel reads it.
  enum class Origin : std::uint8_t { Argument, ConstArgument, Field, Scope };

  struct Place {
    nb::object object;
    /// What the user calls it.
    std::string name;
    /// Equal in two compilations if it was reached the same way.
    std::string path;
  };

  abi::Scalar guarded_value_of(const abi::Formula& formula);
  std::optional<frontend::Object> ask(Route route, const std::string& key, std::string name);
  frontend::Object record(Route route, Value value, Place reached, Origin origin, int depth);
  frontend::Object describe(int step, const Value& value, Origin origin, int depth);
  frontend::Object describe_tuple(int step, Origin origin, int depth);
  frontend::Object describe_list(int step, Origin origin, int depth);
  frontend::Object describe_bounds(int step, Origin origin, int depth);
  frontend::Object describe_instance(int step, Origin origin, int depth);
  frontend::Object describe_records(int step, const Value& value, int depth);
  /// Follows a route from the object of `step`, whose name and path get `suffix`.
  frontend::Object describe_part(int step, Route route, const std::string& suffix, Origin origin, int depth);
  /// Traces a Route::Kind::Setting of the object of `step`.
  nb::object setting(int step, const std::string& name);
  frontend::Object describe_numba_function(int step, Origin origin, int depth);
  frontend::Object describe_other(int step);
  /// Counts a tuple's or an instance's parts. False if their value has too many to be worth going on.
  bool has_room_for(Py_ssize_t parts);
  static frontend::Object too_large();
  bool should_promote(const std::string& path, const Value& value);
  int handle_of(int step);
  frontend::Object table_for(const PackageScope::Table& table);

  std::string kernel_name_;
  NumberHistory& history_;
  Promotion promotion_;
  ChangingLists changing_lists_;
  bool is_for_program_ = false;
  bool has_met_pyker_numpy_ = false;
  bool follows_flags_ = false;
  bool has_met_flag_ = false;
  /// The numbers of the hidden arguments that stand for constants.
  std::set<int> promoted_;
  std::vector<Guard> guards_;
  /// Of the argument or the global that is being described.
  Py_ssize_t parts_ = 0;
  Trace trace_;
  std::vector<Place> reached_;  // For each step.
  Values arguments_;
  std::map<std::string, std::optional<frontend::Object>> answers_;
  std::map<std::pair<int, std::string>, std::optional<frontend::Member>> members_;
  std::map<int, frontend::FunctionSource> sources_;
  std::shared_ptr<PackageScope> package_;
  std::map<std::string, int> table_numbers_;
};

}  // namespace pyker::python
