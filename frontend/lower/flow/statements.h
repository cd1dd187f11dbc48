// Lowers the body of one function.
#pragma once

#include <vector>

#include "frontend/lower/session.h"

namespace pyker::frontend {

struct LoweredFunction {
  ir::Function function;
  /// Each expression in it that is not uniform stands for the next of the function's results. If any
  /// parameters are `changed`, this is a tuple of what it returns and of those.
  Value result;
  std::vector<std::size_t> changed;
};

/// `arguments` has the parameters' values and then the captured ones. Each expression in them that is not
/// uniform stands for a parameter of the IR function. `call` is where the prelude's errors are reported.
/// `lent` are the parameters whose instances the caller takes back.
/// Errors go to `session.errors`, and lowering goes on with the next statement.
LoweredFunction lower_function(Session& session, const Value& function, const syntax::Stmt& definition,
                               const std::vector<Value>& arguments, const std::vector<std::size_t>& lent,
                               const SourceSpan& call);

ir::Block lower_kernel_body(Session& session, int handle, const syntax::Stmt& definition,
                            const std::vector<Value>& arguments, const SourceSpan& call = {});

}  // namespace pyker::frontend
