// A set of a function's locals, by number. Each branch copies and unites some, so that goes a word at a time.
#pragma once

#include <cstdint>
#include <vector>

namespace pyker::frontend {

/// Two that meet in an operation are for the same number of locals.
class LocalSet {
 public:
  explicit LocalSet(std::size_t locals = 0) : words_((locals + kWordBits - 1) / kWordBits) {}

  bool contains(std::size_t local) const { return (words_[local / kWordBits] & bit(local)) != 0; }
  void insert(std::size_t local) { words_[local / kWordBits] |= bit(local); }
  void erase(std::size_t local) { words_[local / kWordBits] &= ~bit(local); }
  void clear() { words_.assign(words_.size(), 0); }

  void unite(const LocalSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] |= other.words_[word];
  }
  void intersect(const LocalSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= other.words_[word];
  }

  bool operator==(const LocalSet&) const = default;

 private:
  static constexpr std::size_t kWordBits = 64;

  static std::uint64_t bit(std::size_t local) { return std::uint64_t{1} << local % kWordBits; }

  std::vector<std::uint64_t> words_;
};

}  // namespace pyker::frontend
