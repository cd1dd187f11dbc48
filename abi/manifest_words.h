// The words that the manifest's writer and its reader must agree on.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "abi/launch.h"

namespace pyker::abi::manifest_words {

// Each is in the order of its enumeration: Target, Parameter::Kind and Input::Kind.
inline constexpr std::array<std::string_view, 3> kTargets{"any", "cpu", "gpu"};
inline constexpr std::array<std::string_view, 7> kParameterKinds{"buffer",  "value",  "error_slot", "local",
                                                                 "scratch", "struct", "records"};
inline constexpr std::array<std::string_view, 13> kInputs{
    "scalar",      "shape",         "stride",     "offset",      "size",          "span",          "overlap",
    "global_size", "global_offset", "local_size", "group_count", "compute_units", "max_group_size"};
static_assert(kInputs.size() == static_cast<std::size_t>(Input::Kind::MaxGroupSize) + 1);

constexpr bool names_argument(Input::Kind kind) { return kind <= Input::Kind::Overlap; }

constexpr bool has_axis(Input::Kind kind) {
  return kind == Input::Kind::Shape || kind == Input::Kind::Stride ||
         (kind >= Input::Kind::GlobalSize && kind <= Input::Kind::GroupCount);
}

inline std::string opencl_type_of(const Parameter& parameter, const std::vector<Argument>& arguments) {
  switch (parameter.kind) {
    case Parameter::Kind::Value: return std::string(storage_name_of(parameter.value.type));
    case Parameter::Kind::Buffer:
      return "global " + std::string(storage_name_of(arguments.at(parameter.argument).type.dtype)) + "*";
    case Parameter::Kind::Local: return "local " + std::string(storage_name_of(parameter.element)) + "*";
    case Parameter::Kind::Scratch: return "global " + std::string(storage_name_of(parameter.element)) + "*";
    case Parameter::Kind::Struct: return parameter.layout.name;
    case Parameter::Kind::Records: return "global " + parameter.layout.name + "*";
    default: return "global int*";
  }
}

/// A constant as text that C's strtod or strtoll reads back exactly.
std::string constant_text(const Scalar& constant);

/// Empty unless all of `text` is a value of `type`.
std::optional<Scalar> parse_constant(std::string_view text, DType type);

}  // namespace pyker::abi::manifest_words
