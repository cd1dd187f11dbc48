// Exact integer arithmetic on unknowns: intervals, and sums of symbols with constant coefficients.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "abi/dtype.h"

namespace pyker::ir {

/// Holds any sum of a few 64-bit values with small coefficients.
__extension__ using Wide = __int128;

struct Interval {
  Wide low = 0;
  Wide high = 0;

  /// All values of an integer type or of bool.
  static Interval of(abi::DType type);

  bool contains(Interval other) const { return low <= other.low && other.high <= high; }
  Interval hull(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  Interval meet(Interval other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
};

/// A constant plus a multiple of each of a few symbols. A result with too many terms or too large a
/// coefficient is unknown, and so is all that is made from it.
class Linear {
 public:
  struct Term {
    int symbol = 0;
    int coefficient = 0;

    bool operator==(const Term&) const = default;
  };

  Linear(Wide constant = 0) : constant_(constant) {}
  static Linear of_symbol(int symbol);
  static Linear unknown();

  bool known() const { return count_ >= 0; }
  bool is_constant() const { return count_ == 0; }
  Wide constant() const { return constant_; }
  /// In rising order of symbol.
  std::span<const Term> terms() const {
    return {terms_.data(), static_cast<std::size_t>(std::max(count_, 0))};
  }
  /// The term with the highest symbol.
  Term leading() const { return terms_[count_ - 1]; }

  friend Linear operator+(const Linear& left, const Linear& right);
  friend Linear operator*(const Linear& form, Wide factor);
  friend Linear operator-(const Linear& form) { return form * -1; }
  friend Linear operator-(const Linear& left, const Linear& right) { return left + -right; }
  /// An unknown form equals nothing.
  bool operator==(const Linear& other) const;

 private:
  static constexpr int kMostTerms = 7;

  Wide constant_ = 0;
  int count_ = 0;
  std::array<Term, kMostTerms> terms_;
};

}  // namespace pyker::ir
