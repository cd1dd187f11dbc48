// Prints the body of one function.
#pragma once

#include <string>
#include <vector>

#include "codegen/opencl/expressions.h"
#include "support/comments.h"

namespace pyker::codegen {

/// What printing any function of a module needs.
struct ModuleContext {
  const ir::Module& module;
  const Interface& interface;
  Helpers& helpers;
  ExpressionPrinter& expressions;
  const std::vector<std::string>& function_names;
  /// Null unless the code is for people to read.
  const CommentsByFile* comments;
};

/// The statements, indented one level. The parameters have their names already. A function returns its first
/// result, and stores the others through the pointers `outputs`.
std::string print_body(const ModuleContext& context, const ir::Block& body,
                       const std::vector<ir::Expr>& parameters, const std::vector<std::string>& outputs,
                       Names names);

}  // namespace pyker::codegen
