// Assignment in all its forms.
#pragma once

#include "frontend/lower/expressions.h"

namespace pyker::frontend {

/// For an Assign, AnnotatedAssign or AugmentedAssign.
void lower_assignment(Expressions& expressions, const Locals& locals, const syntax::Stmt& stmt);

}  // namespace pyker::frontend
