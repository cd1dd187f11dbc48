#include "codegen/opencl/struct_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/words.h"

namespace pyker::codegen {
namespace {

using ir::Expr;
using ir::Form;

/// The outermost struct that has just `count` numbers, from the one numbered `first`.
const Form* find_struct(const Form& form, std::size_t first, std::size_t count) {
  if (first == 0 && form.count_numbers() == count) return &form;
  for (const Form& field : form.fields) {
    if (first < field.count_numbers()) return find_struct(field, first, count);
    first -= field.count_numbers();
  }
  return nullptr;
}

}  // namespace

std::vector<Form> parameter_forms(const ir::Module& module, const ir::Function& function) {
  std::vector<Form> forms;
  for (std::size_t index = 0; index < function.parameters.size(); index += forms.back().count_numbers()) {
    const ir::Aggregate* whole = module.aggregate_of(function.parameters[index]);
    forms.push_back(whole != nullptr ? whole->form
                                     : Form{module.variables[function.parameters[index]->id].name});
  }
  return forms;
}

std::vector<Form> result_forms(const ir::Function& function) {
  return function.result_forms.empty() ? std::vector(function.results.size(), Form{"result"})
                                       : function.result_forms;
}

std::optional<std::size_t> place_of_run(std::span<const Expr> values, std::span<const Expr> run) {
  const auto found = std::search(values.begin(), values.end(), run.begin(), run.end(), ir::same);
  return found == values.end() ? std::nullopt : std::optional<std::size_t>(found - values.begin());
}

const Form* form_of(const ir::Module& module, std::span<const Expr> variables) {
  static const Form number;
  const ir::Aggregate* whole = module.aggregate_of(variables[0]);
  if (whole == nullptr) return variables.size() == 1 ? &number : nullptr;
  const std::optional<std::size_t> place = place_of_run(whole->members, variables);
  return place ? find_struct(whole->form, *place, variables.size()) : nullptr;
}

const StructType& StructValues::struct_for(const Form& form, std::span<const Expr> values) {
  std::vector<abi::DType> numbers;
  for (const Expr& value : values) numbers.push_back(ir::element_of(value));
  return file_.struct_for(form, numbers);
}

std::string StructValues::type_of(const Form& form, std::span<const ir::Type> numbers) {
  if (form.is_number()) return type_name(numbers[0]);
  std::vector<abi::DType> elements;
  for (const ir::Type number : numbers) elements.push_back(number.element);
  return file_.struct_for(form, elements).name;
}

std::string StructValues::bind(const std::string& text, const Form& form, std::span<const Expr> variables) {
  if (form.is_number()) {
    expressions_.variable_names[variables[0]->id] = text;
    return type_name(variables[0]->type);
  }
  const StructType& type = struct_for(form, variables);
  for (std::size_t index = 0; index < variables.size(); ++index)
    expressions_.variable_names[variables[index]->id] = text + type.paths[index];
  for (const auto& [path, name] : type.structs) types_[text + path] = name;
  return type.name;
}

std::string StructValues::text_of(const Form& form, std::span<const Expr> values) {
  std::string first = expressions_.converted(values[0]);
  if (form.is_number()) return first;
  const StructType& type = struct_for(form, values);
  if (first.ends_with(type.paths[0])) {
    first.resize(first.size() - type.paths[0].size());
    const auto known = types_.find(first);
    const auto is_member = [&](const Expr& value, const std::string& path) {
      return expressions_.converted(value) == first + path;
    };
    if (known != types_.end() && known->second == type.name &&
        std::ranges::equal(values, type.paths, is_member))
      return first;
  }
  const auto chooses_alike = [&](const Expr& value) {
    return value->kind == ir::Node::Kind::Select && ir::same(value->operands[0], values[0]->operands[0]) &&
           value->operands[0]->kind != ir::Node::Kind::Select;
  };
  if (values.size() > 1 && std::ranges::all_of(values, chooses_alike)) {
    const auto side = [&](std::size_t which) {
      std::vector<Expr> chosen;
      for (const Expr& value : values) chosen.push_back(value->operands[which]);
      return text_of(form, chosen);
    };
    return fmt::format("{} ? {} : {}", expressions_.converted(values[0]->operands[0]), side(1), side(2));
  }
  return fmt::format("({}){{{}}}", type.name, join(texts_of(form.fields, values)));
}

std::vector<std::string> StructValues::texts_of(const std::vector<Form>& forms,
                                                std::span<const Expr> values) {
  std::vector<std::string> texts;
  for (const Form& form : forms) {
    texts.push_back(text_of(form, values.first(form.count_numbers())));
    values = values.subspan(form.count_numbers());
  }
  return texts;
}

}  // namespace pyker::codegen
