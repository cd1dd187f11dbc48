// Statements that combine a running value with a term.
#pragma once

#include <optional>

#include "ir/stmt.h"

namespace pyker::ir {

struct Update {
  AtomicOp op;
  Expr term;
};

/// What `value` does to `total`, if it combines that with a term which does not read it.
std::optional<Update> update_of(const Expr& total, const Expr& value);

}  // namespace pyker::ir
