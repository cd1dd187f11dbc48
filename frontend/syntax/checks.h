// The rules of Python that depend on where a thing stands, which no grammar holds.
#pragma once

#include <vector>

#include "frontend/syntax/tree.h"

namespace pyker::syntax {

/// Refuses bad assignment targets, `break` outside a loop, `return` outside a function and their like.
void check_placement(const std::vector<Stmt>& module_body);

}  // namespace pyker::syntax
