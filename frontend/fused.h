// Kernels for array expressions. The expression is a list of steps, which become IR with no syntax tree; the
// loops round it are a function of the prelude, where `fused_element(index)` stands for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/environment.h"
#include "frontend/options.h"
#include "support/small_vector.h"

namespace pyker::ir {
struct Module;
}

namespace pyker::frontend {

struct FusedStep {
  enum class Kind : std::uint8_t {
    Number,  // The input `id`.
    Load,    // The element of the input `id` at the index, moved by `operands` if there are any.
    // The input `id` is a start and a step for each axis: this is where the index leads, or the steps
    // `operands` if there are any.
    Position,
    Gather,  // The element of the input `id` whose indices are the steps `operands`. They are not checked.
    Cast,    // The step `operands[0]` as `dtype`.
    Call,    // `function` of the steps `operands`; if `id` is not negative, that one of its results.
  };

  Kind kind = Kind::Number;
  abi::DType dtype = abi::DType::Float64;
  int id = -1;
  /// A library name, such as "numpy.add".
  std::string_view function;
  SmallVector<int, 4> operands;

  bool operator==(const FusedStep&) const = default;
};

struct FusedKernel {
  /// A function of the prelude, and its arguments.
  std::string loops;
  std::vector<Object> arguments;
  std::vector<FusedStep> steps;
  /// The steps whose tuple is the expression's value. If there are none, it is the last step's.
  std::vector<int> results;
  std::vector<Object> inputs;
};

/// The library name by which steps and loops call a UserFunction.
inline constexpr std::string_view kUserFunction = "pyker.prelude.user_function";

/// What `pk.vectorize` was given.
struct UserFunction {
  int handle = 0;
  /// What its inputs are converted to; empty if they stay as they are.
  std::vector<abi::DType> input_types;
  std::vector<abi::DType> result_types;
};

struct ResultTypes {
  std::vector<abi::DType> dtypes;
  bool is_tuple = false;
  /// Why what it returns is not numbers; empty if it is.
  std::string problem;
};

/// The types of all paths are promoted together. The environment leaves two arguments free for each input.
ResultTypes infer_result_types(Environment& environment, const UserFunction& function,
                               const std::vector<abi::ArgumentType>& inputs, const Options& options);

ir::Module lower_fused_kernel(const FusedKernel& kernel, const Options& options);
/// A kernel that has the function's name, and reports errors in its loops at the function's line.
ir::Module lower_fused_kernel(const FusedKernel& kernel, Environment& environment,
                              const UserFunction& function, const Options& options);

}  // namespace pyker::frontend
