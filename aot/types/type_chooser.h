// The combinations of argument types that a kernel is compiled for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "aot/types/annotations.h"
#include "aot/types/usage.h"

namespace pyker::aot {

using Types = std::vector<abi::ArgumentType>;

/// What the definition says of a parameter.
struct Declaration {
  Annotation annotation;
  /// A Constant.
  std::optional<frontend::Object> fallback;
  /// It has a made-up value of its own, so its place among Types means nothing.
  bool has_example = false;
};

/// Throws CompileError for a parameter that the text does not describe. A bad default goes to `report`.
std::vector<Declaration> read_declarations(FileEnvironment& environment, const KernelDefinition& kernel,
                                           Report& report);

class TypeChooser {
 public:
  TypeChooser(frontend::Environment& environment, const KernelDefinition& kernel,
              const std::vector<Declaration>& declarations);

  /// Throws UsageError if the signature does not suit the kernel.
  Types complete(const GivenSignature& signature) const;

  /// Whether any parameter takes its type from --dtype.
  bool needs_dtype() const;
  /// The mixes of Python's number types that a caller may pass. The likeliest comes first.
  std::vector<Types> with_python_scalars(abi::DType dtype) const;
  Types with_numpy_scalars(abi::DType dtype) const;

  /// Each parameter's default: a Constant.
  const std::vector<std::optional<frontend::Object>>& defaults() const { return defaults_; }

  std::vector<std::optional<abi::ArgumentType>> annotations() const;

  /// Which parameter is neither an array nor a number, if any is: "it calls 'f'".
  const std::string& obstacle() const { return obstacle_; }
  /// What was assumed of the parameters whose use leaves their rank open.
  const std::vector<std::string>& guesses() const { return guesses_; }
  /// The parameters that are annotated pk.const.
  const std::vector<std::string>& constants() const { return constants_; }

 private:
  struct Choice {
    std::optional<abi::ArgumentType> annotated;
    /// From the annotation, the default or the use.
    std::optional<abi::ArgumentType> fixed;
    int rank = abi::ArgumentType::kScalar;
    /// Another of Python's types that a scalar with a `fixed` type may well be given.
    std::optional<abi::ArgumentType> second;
    /// An array whose elements are only tested. Its second type has the --dtype.
    bool is_mask = false;
  };

  void add(const syntax::Parameter& parameter, const Declaration& declaration, const Usage& usage);

  const KernelDefinition& kernel_;
  std::vector<Choice> choices_;
  std::vector<std::optional<frontend::Object>> defaults_;
  std::string obstacle_;
  std::vector<std::string> guesses_;
  std::vector<std::string> constants_;
};

}  // namespace pyker::aot
