// Assignment statements, and their targets.
#pragma once

#include "frontend/lower/expressions.h"

namespace pyker::frontend {

/// Lowers an Assign, an AnnotatedAssign or an AugmentedAssign. False if computing the value always raises.
bool lower_assignment(Expressions& expressions, const syntax::Stmt& stmt);

/// Assigns a value that assigning to the target cannot change.
void assign_to(Expressions& expressions, const syntax::Expr& target, Value value);

}  // namespace pyker::frontend
