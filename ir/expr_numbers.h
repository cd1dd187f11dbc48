// Numbers for expressions, by their structure.
#pragma once

#include <optional>
#include <unordered_map>

#include "ir/expr.h"

namespace pyker::ir {

/// Expressions that are the `same` share an entry. Null may have one too.
class ExprNumbers {
 public:
  std::optional<std::size_t> find(const Expr& expr) const;
  /// Gives the expression's number, which is `number` unless it has one already.
  std::size_t add(const Expr& expr, std::size_t number);

 private:
  struct Hash {
    std::size_t operator()(const Expr& expr) const;
  };
  struct Same {
    bool operator()(const Expr& left, const Expr& right) const { return same(left, right); }
  };

  std::unordered_map<Expr, std::size_t, Hash, Same> numbers_;
};

}  // namespace pyker::ir
