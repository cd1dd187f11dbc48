// Turns the user's names into identifiers that OpenCL C has not taken.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace pyker::codegen {

/// The identifiers in use at one point.
class Names {
 public:
  /// A variable may hide a built-in function that generated code never calls; a function may not.
  enum class Use : std::uint8_t { Variable, Function };

  /// An identifier as close to `wanted` as can be.
  std::string take(std::string_view wanted, Use use = Use::Variable);
  /// From now on a variable may have a name in capitals, which is added to `taken` for the file to `#undef`.
  void allow_capitals(std::set<std::string>& taken) { capitals_ = &taken; }
  /// Only a name that this very scope took.
  void release(const std::string& name);

  /// This must outlive the result, and not change meanwhile.
  Names inner_scope() const;

 private:
  bool is_taken(const std::string& name) const;

  std::set<std::string>* capitals_ = nullptr;
  const Names* outer_ = nullptr;
  std::unordered_set<std::string> taken_;
  /// A number for each stem, below which all its numbered forms are taken.
  std::unordered_map<std::string, int> first_free_;
};

/// `text`, made safe to stand in a `//` comment.
std::string comment_text(std::string_view text);

}  // namespace pyker::codegen
