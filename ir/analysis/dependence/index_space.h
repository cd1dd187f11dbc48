// The integers of one iteration of a parallel loop, as sums of symbols, and conditions on them.
#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/analysis/ranges/linear.h"

namespace pyker::ir {

/// Unlike a Linear, it is for one launch, whose sizes and strides are its coefficients.
struct Affine {
  Affine(Wide constant = 0) : constant(constant) {}
  static Affine of_symbol(int symbol);

  Wide constant;
  /// By symbol. None is zero.
  std::map<int, Wide> terms;

  bool is_constant() const { return terms.empty(); }
  bool operator==(const Affine&) const = default;
  bool operator<(const Affine& other) const {
    return constant != other.constant ? constant < other.constant : terms < other.terms;
  }
};

Affine operator+(Affine left, const Affine& right);
Affine operator*(Affine form, Wide factor);
inline Affine operator-(Affine left, const Affine& right) { return std::move(left) + right * -1; }

/// `form` is zero, or else at least zero.
struct Relation {
  Affine form;
  bool is_equation = false;
};

inline Relation at_least(const Affine& left, const Affine& right) { return {left - right}; }
inline Relation below(const Affine& left, const Affine& right) { return {right - left - 1}; }
inline Relation equal(const Affine& left, const Affine& right) { return {left - right, true}; }

/// All the relations of one of the `cases` hold. Unless it `is_exact`, more is true than it says.
struct Condition {
  std::vector<std::vector<Relation>> cases{{}};
  bool is_exact = true;

  static Condition never() { return {{}}; }
  static Condition unknown() { return {.is_exact = false}; }
  static Condition of(std::vector<Relation> relations) { return {{std::move(relations)}}; }

  bool is_never() const { return cases.empty(); }
};

Condition both(const Condition& first, const Condition& second);
Condition either(Condition first, const Condition& second);

struct Symbol {
  Interval range;
  /// A shared symbol has one value in all iterations.
  bool is_shared = false;
  /// What holds of it and of earlier symbols.
  Condition definition;
};

class IndexSpace {
 public:
  const Symbol& symbol(int number) const { return symbols_[number]; }
  int size() const { return static_cast<int>(symbols_.size()); }
  Interval range_of(const Affine& form) const;
  /// The relation, decided if the ranges suffice.
  Condition condition(const Relation& relation) const;

  /// A new symbol that takes every value in `range`, or a constant.
  Affine counter(Interval range);
  /// A new symbol of which only the range is known.
  Affine opaque(Interval range);
  /// The same, but equal for an equal operation and equal operands.
  Affine opaque(Interval range, std::string_view operation, std::vector<Affine> operands);
  /// The value that goes with whichever condition holds.
  Affine one_of(const std::vector<std::pair<Condition, Affine>>& alternatives);

  /// `if_true` where `test`, which is no equation, holds; else `if_false`.
  Affine select(const Relation& test, const Affine& if_true, const Affine& if_false);
  /// Rounded down. `divisor` is not zero.
  Affine quotient(const Affine& dividend, Wide divisor);
  /// With the sign of `divisor`, which is not zero.
  Affine remainder(const Affine& dividend, Wide divisor);

 private:
  Affine add(Symbol symbol);
  /// The symbol for the operation. If there is none yet, `make` gives it.
  template <typename Make>
  Affine remembered(std::string_view operation, std::vector<Affine> operands, Make&& make);

  std::vector<Symbol> symbols_;
  std::map<std::pair<std::string_view, std::vector<Affine>>, Affine> known_;
};

}  // namespace pyker::ir
