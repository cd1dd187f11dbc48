// Recognises an element's new value as its old one combined with an operand, in a way that commutes.
#pragma once

#include <functional>
#include <optional>

#include "ir/stmt.h"

namespace pyker::ir {

struct Update {
  AtomicOp op = AtomicOp::Add;
  /// It has the element's type, and does not read the element.
  Expr operand;
  /// It is a minimum or maximum that commutes only while it meets no NaN.
  bool minds_nan = false;
  /// For a minimum or maximum of integers: whether the operand stays clear of wrapping if it wins.
  Expr fits = boolean(true);
};

/// `is_element` tells the loads of the element that `value` is stored to.
std::optional<Update> match_update(const Expr& value, const std::function<bool(const Expr&)>& is_element);

}  // namespace pyker::ir
