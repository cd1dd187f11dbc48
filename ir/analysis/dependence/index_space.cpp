#include "ir/analysis/dependence/index_space.h"

#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

constexpr std::size_t kMostCases = 16;

}  // namespace

Affine Affine::of_symbol(int symbol) {
  Affine form;
  form.terms[symbol] = 1;
  return form;
}

Affine operator+(Affine left, const Affine& right) {
  left.constant += right.constant;
  for (const auto& [symbol, coefficient] : right.terms) {
    if ((left.terms[symbol] += coefficient) == 0) left.terms.erase(symbol);
  }
  return left;
}

Affine operator*(Affine form, Wide factor) {
  if (factor == 0) return {};
  form.constant *= factor;
  for (auto& [symbol, coefficient] : form.terms) coefficient *= factor;
  return form;
}

Condition both(const Condition& first, const Condition& second) {
  if (first.cases.size() * second.cases.size() > kMostCases) return {first.cases, false};
  Condition result{{}, first.is_exact && second.is_exact};
  for (const auto& one : first.cases) {
    for (const auto& other : second.cases) {
      auto& joined = result.cases.emplace_back(one);
      joined.insert(joined.end(), other.begin(), other.end());
    }
  }
  return result;
}

Condition either(Condition first, const Condition& second) {
  first.cases.insert(first.cases.end(), second.cases.begin(), second.cases.end());
  first.is_exact = first.is_exact && second.is_exact;
  if (first.cases.size() > kMostCases) return Condition::unknown();
  const bool always = std::ranges::any_of(first.cases, [](const auto& each) { return each.empty(); });
  return always ? Condition{.is_exact = first.is_exact} : first;
}

Interval IndexSpace::range_of(const Affine& form) const {
  Interval range{form.constant, form.constant};
  for (const auto& [number, coefficient] : form.terms) {
    const Interval own = symbols_[number].range;
    range.low += coefficient * (coefficient > 0 ? own.low : own.high);
    range.high += coefficient * (coefficient > 0 ? own.high : own.low);
  }
  return range;
}

Condition IndexSpace::condition(const Relation& relation) const {
  const Interval range = range_of(relation.form);
  if (range.high < 0 || (relation.is_equation && range.low > 0)) return Condition::never();
  if (range.low >= 0 && (!relation.is_equation || range.high == 0)) return {};
  return Condition::of({relation});
}

Affine IndexSpace::add(Symbol symbol) {
  if (symbol.range.low >= symbol.range.high) return symbol.range.low;
  symbols_.push_back(std::move(symbol));
  return Affine::of_symbol(static_cast<int>(symbols_.size()) - 1);
}

template <typename Make>
Affine IndexSpace::remembered(std::string_view operation, std::vector<Affine> operands, Make&& make) {
  std::pair key{operation, std::move(operands)};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  Symbol symbol = std::forward<Make>(make)(Affine::of_symbol(static_cast<int>(symbols_.size())));
  symbol.is_shared = true;
  for (const Affine& operand : key.second) {
    for (const auto& term : operand.terms) symbol.is_shared &= symbols_[term.first].is_shared;
  }
  return known_[std::move(key)] = add(std::move(symbol));
}

Affine IndexSpace::counter(Interval range) { return add({range}); }

Affine IndexSpace::opaque(Interval range) { return add({range, false, Condition::unknown()}); }

Affine IndexSpace::opaque(Interval range, std::string_view operation, std::vector<Affine> operands) {
  return remembered(operation, std::move(operands), [&](const Affine&) {
    return Symbol{range, false, Condition::unknown()};
  });
}

Affine IndexSpace::one_of(const std::vector<std::pair<Condition, Affine>>& alternatives) {
  const Affine& first = alternatives[0].second;
  if (std::ranges::all_of(alternatives, [&](const auto& each) { return each.second == first; })) return first;
  const Affine value = Affine::of_symbol(static_cast<int>(symbols_.size()));
  Symbol symbol{range_of(first), false, Condition::never()};
  for (const auto& [condition, form] : alternatives) {
    symbol.range = symbol.range.hull(range_of(form));
    symbol.definition = either(symbol.definition, both(Condition::of({equal(value, form)}), condition));
  }
  return add(std::move(symbol));
}

Affine IndexSpace::select(const Relation& test, const Affine& if_true, const Affine& if_false) {
  const Interval tested = range_of(test.form);
  if (tested.low >= 0 || if_true == if_false) return if_true;
  if (tested.high < 0) return if_false;
  // A value that moves with the test is limited by it, as in min, max and a wrapped index.
  const auto range_where = [&](const Affine& value, Interval taken) {
    Interval range = range_of(value);
    for (const Wide sign : {1, -1}) {
      const Interval rest = range_of(value - test.form * sign);
      range = range.meet(sign > 0 ? Interval{rest.low + taken.low, rest.high + taken.high}
                                  : Interval{rest.low - taken.high, rest.high - taken.low});
    }
    return range;
  };
  return remembered("select", {test.form, if_true, if_false}, [&](const Affine& value) {
    return Symbol{range_where(if_true, {0, tested.high}).hull(range_where(if_false, {tested.low, -1})),
                  false,
                  {{{test, equal(value, if_true)}, {below(test.form, 0), equal(value, if_false)}}}};
  });
}

Affine IndexSpace::quotient(const Affine& dividend, Wide divisor) {
  if (divisor < 0) return quotient(dividend * -1, -divisor);
  if (divisor == 1) return dividend;
  const Interval range = range_of(dividend);
  return remembered("quotient", {dividend, divisor}, [&](const Affine& value) {
    const Affine rest = dividend - value * divisor;
    return Symbol{{floor_divide(range.low, divisor), floor_divide(range.high, divisor)},
                  false,
                  Condition::of({at_least(rest, 0), below(rest, divisor)})};
  });
}

Affine IndexSpace::remainder(const Affine& dividend, Wide divisor) {
  const Affine whole = quotient(dividend, divisor);
  if (whole.is_constant()) return dividend - whole * divisor;
  return remembered("remainder", {dividend, divisor}, [&](const Affine& value) {
    return Symbol{divisor > 0 ? Interval{0, divisor - 1} : Interval{divisor + 1, 0}, false,
                  Condition::of({equal(value, dividend - whole * divisor)})};
  });
}

}  // namespace pyker::ir
