// Small helpers for names and lists of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pyker {

inline std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

/// Whether `name` is one of `words`, each of which has a space on both sides.
inline bool is_among(std::string_view words, std::string_view name) {
  return words.find(" " + std::string(name) + " ") != std::string_view::npos;
}

/// Whether the name is like `__init__`, which Python keeps for itself.
inline bool is_dunder(std::string_view name) { return name.starts_with("__") && name.ends_with("__"); }

}  // namespace pyker
