#include "frontend/syntax/tree.h"

#include <array>

namespace pyker::syntax {

const char* spelling(Operator op) {
  // In the order of Operator.
  static constexpr std::array kSpellings{
      "+", "-",   "*",   "@",  "/",  "//", "%", "**", "<<", ">>", "&",  "|",      "^",  "+",     "-",
      "~", "not", "and", "or", "==", "!=", "<", "<=", ">",  ">=", "is", "is not", "in", "not in"};
  static_assert(kSpellings.size() == static_cast<std::size_t>(Operator::NotIn) + 1);
  return kSpellings[static_cast<std::size_t>(op)];
}

}  // namespace pyker::syntax
