// Prints the variables and the values of one function as structs, where they make some.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/opencl/expressions.h"
#include "codegen/opencl/file_scope.h"

namespace pyker::codegen {

/// A form for each parameter, or for each result, that the function has in C.
std::vector<ir::Form> parameter_forms(const ir::Module& module, const ir::Function& function);
std::vector<ir::Form> result_forms(const ir::Function& function);

/// Where `run` starts among the values, if they hold it whole and in order.
std::optional<std::size_t> place_of_run(std::span<const ir::Expr> values, std::span<const ir::Expr> run);

/// What the variables are in C: one number, or a struct that is all or a part of an aggregate. Null if
/// neither.
const ir::Form* form_of(const ir::Module& module, std::span<const ir::Expr> variables);

class StructValues {
 public:
  StructValues(FileScope& file, ExpressionPrinter& expressions, const Interface& interface)
      : file_(file), expressions_(expressions), types_(interface.structs()) {}

  /// The type in C of a number or a struct.
  std::string type_of(const ir::Form& form, std::span<const ir::Type> numbers);

  /// From now on `text` stands for the variables. Gives their type.
  std::string bind(const std::string& text, const ir::Form& form, std::span<const ir::Expr> variables);

  /// One expression for the values, which can be assigned to if they are variables with that form.
  std::string text_of(const ir::Form& form, std::span<const ir::Expr> values);
  std::vector<std::string> texts_of(const std::vector<ir::Form>& forms, std::span<const ir::Expr> values);

 private:
  const StructType& struct_for(const ir::Form& form, std::span<const ir::Expr> values);

  FileScope& file_;
  ExpressionPrinter& expressions_;
  /// By the text of each struct that is at hand.
  std::map<std::string, std::string> types_;
};

}  // namespace pyker::codegen
