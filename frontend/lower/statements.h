// Lowers the body of one function.
#pragma once

#include <vector>

#include "frontend/lower/session.h"

namespace pyker::frontend {

struct LoweredFunction {
  ir::Function function;
  /// Each expression in it that is not uniform stands for the next of the function's results.
  Value result;
};

/// Each expression in `arguments` that is not uniform stands for a parameter of the IR function.
/// Errors go to `session.errors`, and lowering goes on with the next statement.
LoweredFunction lower_function(Session& session, int handle, const syntax::Stmt& definition,
                               const std::vector<Value>& arguments, bool is_kernel);

}  // namespace pyker::frontend
