// Rewrites some of Python in terms of the rest. A made-up name has a dot, so that it can be no one else's:
// ".subject" is a local, and "builtins.len" is that function whatever the user has called `len`.
#pragma once

#include "frontend/syntax/tree.h"

namespace pyker::frontend {

bool needs_desugaring(const syntax::Stmt& definition);

/// A `match` becomes a chain of ifs, and a `while` whose test has a `:=` gets that test inside its body.
syntax::Stmt desugar(syntax::Stmt definition);

/// `def name(parameters): return result`
syntax::Stmt function_returning(std::string name, std::vector<syntax::Parameter> parameters,
                                syntax::Expr result);

/// A function of one item, which it assigns to `target` before it returns `result`.
syntax::Stmt function_of_item(const syntax::Expr& target, syntax::Expr result);

bool has_assignment(const syntax::Expr& expr);

}  // namespace pyker::frontend
