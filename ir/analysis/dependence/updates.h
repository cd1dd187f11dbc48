// Recognises an element's new value as its old one combined with an operand, in a way that commutes.
#pragma once

#include <functional>
#include <optional>

#include "ir/stmt.h"

namespace pyker::ir {

struct Update {
  AtomicOp op = AtomicOp::Add;
  /// The operand has the element's type, and does not read the element.
  Expr operand;
  /// The update is a minimum or maximum that commutes only while it meets no NaN.
  bool minds_nan = false;
  /// Whether the operand of a minimum or maximum of integers stays clear of wrapping if it wins.
  Expr fits = boolean(true);
};

/// `is_element` tells the loads of the element that `value` is stored to.
std::optional<Update> match_update(const Expr& value, const std::function<bool(const Expr&)>& is_element);

}  // namespace pyker::ir
