#include "ir/analysis/ranges/assumptions.h"

#include <algorithm>

namespace pyker::ir {

bool Assumptions::assume(const Expr& condition) { return ask(condition, false); }

bool Assumptions::assume_no_error(const Expr& condition) {
  return ask(condition, std::ranges::count(typical_, sample_) > 0);
}

int Assumptions::unlikeliness(const Expr& condition) const {
  const abi::Formula formula = to_formula(condition);
  for (std::size_t index = 0; index < typical_.size(); ++index) {
    if (abi::evaluate(formula, *typical_[index]).is_true()) return static_cast<int>(index);
  }
  return kNever;
}

std::vector<Expr> Assumptions::conditions_that_hold() const {
  std::vector<Expr> conditions = granted_;
  for (const Expr& condition : refused_) conditions.push_back(unary(Op::Not, condition));
  return conditions;
}

bool Assumptions::ask(const Expr& condition, bool trusted) {
  if (is_constant(condition)) return is_true(condition);
  if (!available()) return false;
  if (const auto answer = answers_.find(condition); answer != answers_.end()) return answer->second;
  const bool holds = trusted || abi::evaluate(to_formula(condition), *sample_).is_true();
  (holds ? granted_ : refused_).push_back(condition);
  return answers_[condition] = holds;
}

}  // namespace pyker::ir
