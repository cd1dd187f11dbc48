// Imports inside a whole function, which are done as it is compiled.
#pragma once

#include "frontend/lower/expressions.h"

namespace pyker::frontend {

void lower_import(Expressions& expressions, const syntax::Stmt& stmt);

}  // namespace pyker::frontend
