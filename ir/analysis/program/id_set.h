#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace pyker::ir {

/// A set of small numbers, such as the ids of variables.
class IdSet {
 public:
  bool contains(int id) const {
    return word_of(id) < words_.size() && (words_[word_of(id)] & bit_of(id)) != 0;
  }
  void insert(int id) {
    if (word_of(id) >= words_.size()) words_.resize(word_of(id) + 1);
    words_[word_of(id)] |= bit_of(id);
  }
  void erase(int id) {
    if (word_of(id) < words_.size()) words_[word_of(id)] &= ~bit_of(id);
  }

  /// Returns whether the set grew.
  bool add_all(const IdSet& other) {
    if (other.words_.size() > words_.size()) words_.resize(other.words_.size());
    std::uint64_t added = 0;
    for (std::size_t place = 0; place < other.words_.size(); ++place) {
      added |= other.words_[place] & ~words_[place];
      words_[place] |= other.words_[place];
    }
    return added != 0;
  }

  /// In rising order.
  std::vector<int> members() const {
    std::vector<int> ids;
    for (std::size_t place = 0; place < words_.size(); ++place) {
      for (std::uint64_t rest = words_[place]; rest != 0; rest &= rest - 1)
        ids.push_back(static_cast<int>(place * kBits) + std::countr_zero(rest));
    }
    return ids;
  }

 private:
  static constexpr std::size_t kBits = 64;

  static std::size_t word_of(int id) { return static_cast<std::size_t>(id) / kBits; }
  static std::uint64_t bit_of(int id) { return std::uint64_t{1} << (static_cast<std::size_t>(id) % kBits); }

  std::vector<std::uint64_t> words_;
};

}  // namespace pyker::ir
