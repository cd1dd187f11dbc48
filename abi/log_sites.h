// The sites of a log, and the limits of what a host that has no Python can do with them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/launch.h"

namespace pyker::abi {

/// A VALUE of docs/reference/manifest.md.
struct LogValue {
  enum class Kind : std::uint8_t { None, Text, Number, Array, Tuple, Choice, Format, Join };

  Kind kind = Kind::None;
  /// Of a Number or an Array.
  ArgumentType type;
  /// That of a Text; the conversion of a Format.
  std::string text;
  /// A Format has its value, then its specification.
  std::vector<LogValue> parts;
  /// The Array is one such as a pk.float4.
  bool is_vector = false;
  /// A Tuple may be the `fields` of an instance of a class that the compiler knew by this handle. No package
  /// has one.
  int class_handle = -1;
  std::vector<std::string> fields;
};

struct LogSite {
  bool is_return = false;
  /// A print is a Join, with its separators and its end among the parts.
  LogValue value;
};

/// Throws ManifestError.
std::vector<LogSite> read_log_sites(const Log& log);

/// What the sites print that only Python can word, with its article; empty if there is nothing.
std::string unprintable_part(const std::vector<LogSite>& sites);

/// What a task returns, unless it is None, as a list of real numbers.
struct FlatResults {
  /// The dtypes that each number may have.
  std::vector<std::vector<DType>> dtypes;
  /// What is returned that no such list can hold, with its article.
  std::string obstacle;
};

FlatResults flatten_results(const std::vector<LogSite>& sites);

}  // namespace pyker::abi
