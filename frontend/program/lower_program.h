// A whole function becomes a program: host code that allocates arrays, and has Parallel loops in place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/environment.h"
#include "frontend/options.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::frontend {

/// What is known of one word of a host call while the program is lowered.
struct SampleWord {
  /// Empty if it depends on the data. Unless it `is_constant`, it is that of the sample call.
  std::optional<std::int64_t> value;
  bool is_constant = false;
};

/// What a program asks beyond its Environment.
class ProgramEnvironment {
 public:
  virtual ~ProgramEnvironment() = default;

  /// Those of the sample call, with all the arguments that the environment has given so far. It is always the
  /// same object.
  virtual const abi::LaunchFacts& facts() = 0;
  /// Whether the sample call is only an example of the types, so that its lengths mean nothing.
  virtual bool is_made_up() const = 0;
  /// Fills in the result of a Library call, and what it does to its arrays. Gives the reason if it cannot.
  /// `with_odd_cases` adds the results for lists that are empty or have only one of their types, and for
  /// lengths from the data that are 1.
  virtual std::optional<std::string> predict(abi::HostCall& call, const std::vector<SampleWord>& words,
                                             bool with_odd_cases) = 0;
  /// The compilation is to start again, with the list `handle` as a kChangingList.
  virtual void let_list_change(int handle) = 0;
  /// The forms of the items that a kChangingList has now. One that is no number or tuple is None.
  virtual std::vector<abi::ValueForm> items_of_list(int handle) = 0;
};

/// The handles of an Object::Kind::Tuple that stands for something else. A list's `argument` is its own
/// handle.
inline constexpr int kOutsideList = -1;
inline constexpr int kChangingList = -2;  // It has no `elements`.
inline constexpr int kOutsideSlice = -3;
inline constexpr int kOutsideRange = -4;

/// A dict is a Namespace, and the attribute for its item has this before the key.
inline constexpr char kItemMark = '[';

/// An attribute of an object from outside that the program assigns to.
struct ProgramAttribute {
  int holder = 0;
  std::string name;
};

struct LoweredProgram {
  ir::Module module;
  /// By their index in host calls.
  std::vector<ProgramAttribute> attributes;
  /// What was assumed of the call. Each of these holds of it.
  std::vector<ir::Expr> guards;
};

/// `arguments` has one object for each of the function's parameters. Throws CompileError.
LoweredProgram lower_program(Environment& environment, ProgramEnvironment& program_environment, int function,
                             const std::vector<Object>& arguments, const Options& options);

}  // namespace pyker::frontend
