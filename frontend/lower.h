// The frontend's entry points: names and types are resolved, and the syntax tree becomes IR.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "abi/formula.h"
#include "frontend/environment.h"
#include "frontend/options.h"

namespace pyker::ir {
struct Module;
}

namespace pyker::frontend {

/// Compiles `function` as a kernel. `arguments` has one object for each of its parameters, in order.
/// Throws a CompileError that holds every error found.
ir::Module lower_kernel(Environment& environment, int function, const std::vector<Object>& arguments,
                        const Options& options);

struct NamedObject {
  std::string name;
  Object object;
};

/// The work sizes that `expression`, an integer or a tuple of them, stands for: one int64 formula for each
/// dimension. Its names are `locals`, then those that `function` sees. Throws CompileError if the
/// expression cannot be computed from a launch's facts alone.
std::vector<abi::Formula> lower_work_sizes(Environment& environment, int function,
                                           const syntax::Expr& expression,
                                           const std::vector<NamedObject>& locals);

/// The value of `expression`, whose names are as above. Throws CompileError if it is not known at compile
/// time.
Object evaluate_constant(Environment& environment, int function, const syntax::Expr& expression,
                         const std::vector<NamedObject>& locals = {});

}  // namespace pyker::frontend
