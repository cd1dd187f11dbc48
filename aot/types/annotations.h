// Types that the user wrote down: annotations, --signature and --dtype.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "aot/source/file_environment.h"

namespace pyker::aot {

struct Annotation {
  std::optional<abi::ArgumentType> type;
  bool is_array = false;  // It may be set without `type`, by `ndarray`.
  /// Set if it names one of the user's classes: "'p' is a Point".
  std::string obstacle;
  /// From `NDArray[...]`, which leaves the rank open.
  std::optional<abi::DType> element;
  bool is_const = false;
};

/// An annotation that is not one of pyker's says nothing. Throws CompileError for a malformed one.
Annotation read_annotation(FileEnvironment& environment, int function, const syntax::Parameter& parameter);

struct GivenSignature {
  std::string text;
  std::string kernel;
  std::vector<abi::ArgumentType> types;
};

/// Reads "name(float32[:], int)". Throws UsageError.
GivenSignature parse_signature(const std::string& text);

/// Throws UsageError.
abi::DType parse_dtype(const std::string& text);

}  // namespace pyker::aot
