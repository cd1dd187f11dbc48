// Where each variable of a function is declared.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "ir/module.h"

namespace pyker::codegen {

/// The variables to declare just before each statement, or with it. Each is declared as late and as far
/// in as its uses allow. Parameters and loop counters are left out.
using Declarations = std::map<const ir::Stmt*, std::vector<ir::Expr>>;

/// A variable that carries a value from one iteration to the next must be set before the loop.
/// The members of an aggregate are declared together.
Declarations place_declarations(const ir::Module& module, const ir::Block& body,
                                const std::vector<ir::Expr>& parameters);

/// Whether the statement gives the variable its first value, so that it can declare it too.
bool initialises(const ir::Stmt& stmt, const ir::Expr& variable);

/// The variables that some path may reach a read of before they are set. Such a value is never used, but
/// NVIDIA's optimiser goes wrong on it, so they are declared with a zero.
std::set<int> read_before_set(const ir::Block& body, const Declarations& declarations);

}  // namespace pyker::codegen
