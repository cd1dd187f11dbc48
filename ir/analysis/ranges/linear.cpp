#include "ir/analysis/ranges/linear.h"

namespace pyker::ir {
namespace {

constexpr Interval kCoefficients{-(Wide{1} << 29), Wide{1} << 29};
constexpr Interval kConstants{-(Wide{1} << 96), Wide{1} << 96};

bool within(Interval interval, Wide value) { return interval.contains({value, value}); }

}  // namespace

Interval Interval::of(abi::DType type) {
  if (type == abi::DType::Bool) return {0, 1};
  const Wide count = Wide{1} << (8 * abi::size_of(type));
  return abi::is_signed(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Linear Linear::of_symbol(int symbol) {
  Linear form;
  form.terms_[form.count_++] = {symbol, 1};
  return form;
}

Linear Linear::unknown() {
  Linear form;
  form.count_ = -1;
  return form;
}

Linear operator+(const Linear& left, const Linear& right) {
  Linear sum(left.constant_ + right.constant_);
  if (!left.known() || !right.known() || !within(kConstants, sum.constant_)) return Linear::unknown();
  for (int first = 0, second = 0; first < left.count_ || second < right.count_;) {
    const bool take_left = second == right.count_ ||
                           (first < left.count_ && left.terms_[first].symbol <= right.terms_[second].symbol);
    Linear::Term term = take_left ? left.terms_[first++] : right.terms_[second++];
    if (take_left && second < right.count_ && right.terms_[second].symbol == term.symbol) {
      term.coefficient += right.terms_[second++].coefficient;
    }
    if (term.coefficient == 0) continue;
    if (sum.count_ == Linear::kMostTerms || !within(kCoefficients, term.coefficient))
      return Linear::unknown();
    sum.terms_[sum.count_++] = term;
  }
  return sum;
}

Linear operator*(const Linear& form, Wide factor) {
  if (!form.known()) return form;
  if (factor == 0) return {};
  Linear product = form;
  if (__builtin_mul_overflow(form.constant_, factor, &product.constant_) ||
      !within(kConstants, product.constant_) || (form.count_ > 0 && !within(kCoefficients, factor))) {
    return Linear::unknown();
  }
  for (int index = 0; index < form.count_; ++index) {
    const Wide coefficient = form.terms_[index].coefficient * factor;
    if (!within(kCoefficients, coefficient)) return Linear::unknown();
    product.terms_[index].coefficient = static_cast<int>(coefficient);
  }
  return product;
}

bool Linear::operator==(const Linear& other) const {
  return known() && count_ == other.count_ && constant_ == other.constant_ &&
         std::equal(terms_.begin(), terms_.begin() + count_, other.terms_.begin());
}

}  // namespace pyker::ir
