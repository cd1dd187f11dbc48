// Where each variable of a function is declared.
#pragma once

#include <map>
#include <vector>

#include "ir/module.h"

namespace pyker::codegen {

/// For a statement, the variables to declare just before it, or with it. Each is declared as late and as far
/// in as its uses allow. Parameters and loop counters are left out.
using Declarations = std::map<const ir::Stmt*, std::vector<ir::Expr>>;

/// A variable that carries a value round a loop must be assigned before the loop.
Declarations place_declarations(const ir::Block& body, const std::vector<ir::Expr>& parameters);

}  // namespace pyker::codegen
