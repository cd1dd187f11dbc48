// Prints the body of one function.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/opencl/expressions.h"
#include "codegen/opencl/struct_values.h"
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
  /// The calls that are printed where their results are read.
  std::set<const ir::Stmt*> nested_calls;
};

/// A function returns its first result, and stores the others through the pointers `outputs`.
struct Results {
  std::vector<ir::Form> forms;
  std::vector<std::string> outputs;
};

/// The statements, indented one level. The parameters have their names already.
std::string print_body(const ModuleContext& context, const ir::Block& body,
                       const std::vector<ir::Expr>& parameters, const Results& results, Names names,
                       StructValues structs);

}  // namespace pyker::codegen
