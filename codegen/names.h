// Turns the user's names into identifiers that OpenCL C has not taken.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

namespace pyker::codegen {

/// The identifiers in use at one point. Copy it to open an inner scope.
class Names {
 public:
  /// A variable may hide a built-in function that generated code never calls; a function may not.
  enum class Use : std::uint8_t { Variable, Function };

  /// An identifier as close to `wanted` as can be.
  std::string take(std::string_view wanted, Use use = Use::Variable);
  void release(const std::string& name) { taken_.erase(name); }

 private:
  std::unordered_set<std::string> taken_;
};

/// `text`, made safe to stand in a `//` comment.
std::string comment_text(std::string_view text);

}  // namespace pyker::codegen
