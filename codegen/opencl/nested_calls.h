// Which calls a reader would rather see inside the statement that uses them.
#pragma once

#include <set>

#include "ir/module.h"

namespace pyker::codegen {

/// The calls whose first result has no name in Python and is read once, by a statement that may as well make
/// the call itself.
std::set<const ir::Stmt*> find_nested_calls(const ir::Module& module);

/// Whether `test` only gives up if `call` has failed.
bool tests_success_of(const ir::Stmt& test, const ir::Stmt& call);

}  // namespace pyker::codegen
