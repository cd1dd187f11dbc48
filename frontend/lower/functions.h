// Calls to plain Python functions.
//
// A function is lowered once for each combination of argument types and uniform arguments. So arrays need no
// passing, and arithmetic on the launch's own numbers is left to the host inside a helper too.
#pragma once

#include <string>
#include <vector>

#include "frontend/lower/session.h"

namespace pyker::frontend {

/// `keywords` names the last few of `arguments`.
Value call_function(Session& session, Code& caller, int handle, std::vector<Value> arguments,
                    const std::vector<std::string>& keywords);

/// Refuses a definition with a kind of parameter, or of `def`, that cannot be compiled.
void check_definition(const syntax::Stmt& definition);

}  // namespace pyker::frontend
