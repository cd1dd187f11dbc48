// `assert` and `raise`, which become checks.
#pragma once

#include "frontend/lower/expressions.h"

namespace pyker::frontend {

void lower_assert(Expressions& expressions, const syntax::Stmt& stmt);
void lower_raise(Expressions& expressions, const syntax::Stmt& stmt);

}  // namespace pyker::frontend
