// What Python demands of patterns beyond their grammar.
#pragma once

#include <vector>

#include "frontend/syntax/tree.h"

namespace pyker::syntax {

/// Gives the names that the pattern binds, as they are written, in every alternative.
std::vector<Expr> check_pattern(const Expr& pattern);

/// Refuses a case that matches everything, unless it is the last.
void check_reachable(const std::vector<Stmt>& cases);

}  // namespace pyker::syntax
