// Decodes the log through which a kernel prints and a task returns. See docs/reference/manifest.md.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "abi/log_sites.h"
#include "abi/scalar.h"

namespace pyker::runtime {

using LogWords = std::span<const std::int64_t>;

struct LoggedValue {
  /// Never a Choice: the alternative that was taken stands in its place.
  const abi::LogValue* description = nullptr;
  abi::Shape shape;
  /// A Number, or the elements of an Array in C order. A complex number is two.
  std::vector<abi::Scalar> numbers;
  std::vector<LoggedValue> parts;
};

struct DecodedLog {
  /// The text of the prints, in order of work-item.
  std::string printed;
  std::optional<LoggedValue> returned;
  /// Messages are lost if `bytes_wanted` is the greater.
  std::uint64_t bytes_wanted = 0;
  std::uint64_t bytes_available = 0;
};

/// `to_text` is Python's `str`, for a whole print. Throws abi::ManifestError if the words do not fit the
/// sites.
DecodedLog decode_log(LogWords words, const std::vector<abi::LogSite>& sites,
                      const std::function<std::string(const LoggedValue&)>& to_text);

}  // namespace pyker::runtime
