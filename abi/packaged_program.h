// The contents of a package's programs.json: the steps by which a host runs a whole function's kernels.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi/launch.h"

namespace pyker::abi {

inline constexpr int kProgramsVersion = 1;
inline constexpr const char* kProgramsFile = "programs.json";

/// A number or an array that a function returns. It takes its values from the step's, in order: a number its
/// bits, and an array those of ValueForm::Kind::Array.
struct ProgramResult {
  ArgumentType type;
  /// The rank of the array that it is a view of, and the axis of that for each of its own, or -1.
  int whole_rank = 0;
  std::vector<int> axes;

  std::size_t count_values() const { return type.is_array() ? 1 + whole_rank + 2 * axes.size() : 1; }
};

/// An array is known by an int64 handle. That of the argument `n` is `n + 1`, and the next is that of the
/// vector of words.
struct Step {
  enum class Kind : std::uint8_t {
    Set,          // `target` = values[0]
    Reinterpret,  // `target` = the bits of values[0]
    Jump,         // Goes to the step `next`, unless values[0].
    Raise,        // `site`, with the `values`
    Allocate,     // `target` = a new array of `dtype`. The lengths are followed by all the live handles.
    Launch,  // `kernel`. The values are `rank` global sizes, the local size or 0, and the arguments' bits.
    Fetch,   // `target` = the element values[1] of the int64 vector values[0]
    Return,  // `results`
  };

  Kind kind = Kind::Return;
  std::vector<Formula> values;
  int target = 0;
  int next = 0;
  int rank = 0;
  DType dtype = DType::Int64;
  /// Allocate: the axes, from the slowest in memory to the fastest.
  std::vector<int> axes;
  std::string kernel;
  ErrorSite site;
  std::vector<ProgramResult> results;
};

inline constexpr std::array<std::string_view, 8> kStepNames{"set",      "reinterpret", "jump",  "raise",
                                                            "allocate", "launch",      "fetch", "return"};

/// A function compiled for one combination of argument types.
struct ProgramSpecialisation {
  /// Formulas read both alike: the first `argument_count` are the arguments, and the others are variables.
  std::vector<Argument> values;
  int argument_count = 0;
  std::vector<Formula> guards;
  int words = 0;
  std::vector<Step> steps;

  Signature signature() const { return {{values.begin(), values.begin() + argument_count}}; }
};

struct PackagedProgram {
  std::string name;
  std::vector<ProgramSpecialisation> specialisations;
};

std::string write_programs(const std::vector<PackagedProgram>& programs);

/// Checks every index and type but those of launches. Throws ManifestError.
std::vector<PackagedProgram> read_programs(std::string_view json);

}  // namespace pyker::abi
