// Small helpers for names and lists of them.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pyker {

/// The parts are texts or numbers.
template <typename Parts = std::vector<std::string>>
std::string join(const Parts& parts, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& part : parts)
    text.append(std::exchange(before, separator)).append(fmt::format("{}", part));
  return text;
}

/// Whether `name` is one of `words`, each of which has a space on both sides.
inline bool is_among(std::string_view words, std::string_view name) {
  return words.find(" " + std::string(name) + " ") != std::string_view::npos;
}

/// Whether the name is like `__init__`, which Python keeps for itself.
inline bool is_dunder(std::string_view name) { return name.starts_with("__") && name.ends_with("__"); }

}  // namespace pyker
