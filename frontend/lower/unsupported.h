// The wording for the Python that a kernel cannot hold.
#pragma once

#include "frontend/syntax/tree.h"

namespace pyker::frontend {

[[noreturn]] void refuse_unsupported(const syntax::Expr& expr);
[[noreturn]] void refuse_unsupported(const syntax::Stmt& stmt);

/// Refuses `callee` if it is a method that would grow a list, whatever it is called on.
void refuse_list_methods(const syntax::Expr& callee);

}  // namespace pyker::frontend
