#include "aot/types/type_chooser.h"

#include <fmt/core.h>

#include <algorithm>

#include "aot/errors.h"

namespace pyker::aot {

using abi::ArgumentType;
using abi::DType;
using frontend::refuse;

namespace {

constexpr ArgumentType kBool{.dtype = DType::Bool, .weak = true};
constexpr ArgumentType kInt{.dtype = DType::Int64, .weak = true};
constexpr ArgumentType kFloat{.dtype = DType::Float64, .weak = true};

/// Each scalar with two types doubles the number of mixes.
constexpr std::size_t kMostMixedScalars = 3;

std::optional<frontend::Object> read_default(FileEnvironment& environment, int function,
                                             const syntax::Parameter& parameter) {
  std::optional<frontend::Object> fallback = environment.default_value(function, parameter.name);
  if (fallback && fallback->kind != frontend::Object::Kind::Constant) {
    refuse(parameter.default_value.span, "in a compiled package, a kernel's default must be a number",
           "its launchers take only arrays and real numbers");
  }
  return fallback;
}

}  // namespace

std::vector<Declaration> read_declarations(FileEnvironment& environment, const KernelDefinition& kernel,
                                           Report& report) {
  using Kind = syntax::Parameter::Kind;
  std::vector<Declaration> declarations;
  Report errors;
  for (const syntax::Parameter& parameter : kernel.definition->parameters) {
    Declaration& declared = declarations.emplace_back();
    // The body can be checked without the default, so that its errors are reported too.
    report.attempt([&] { declared.fallback = read_default(environment, kernel.function, parameter); });
    errors.attempt([&] {
      if (parameter.kind == Kind::VarPositional || parameter.kind == Kind::VarKeyword)
        refuse(parameter.span, "a kernel cannot take a variable number of arguments", "name each parameter");
      declared.annotation = read_annotation(environment, kernel.function, parameter);
    });
  }
  errors.throw_errors();
  return declarations;
}

TypeChooser::TypeChooser(frontend::Environment& environment, const KernelDefinition& kernel,
                         const std::vector<Declaration>& declarations)
    : kernel_(kernel) {
  const std::vector<Usage> usages = infer_usage(environment, kernel);
  for (std::size_t index = 0; index < usages.size(); ++index)
    add(kernel.definition->parameters[index], declarations.at(index), usages[index]);
}

void TypeChooser::add(const syntax::Parameter& parameter, const Declaration& declaration,
                      const Usage& usage) {
  const auto& [annotation, fallback, has_example] = declaration;
  defaults_.push_back(fallback);
  if (has_example) {
    choices_.push_back({.fixed = kBool});
    return;
  }
  Choice& choice = choices_.emplace_back(Choice{annotation.type, annotation.type});
  if (annotation.is_array || usage.is_array) choice.rank = usage.rank.value_or(1);
  if (annotation.is_const) constants_.push_back(parameter.name);
  if (choice.fixed) return;
  const std::string& obstacle = annotation.obstacle.empty() ? usage.obstacle : annotation.obstacle;
  if (obstacle_.empty()) obstacle_ = obstacle;
  const bool is_scalar = choice.rank == ArgumentType::kScalar;
  if (fallback) {
    choice.fixed = fallback->type;
    if (!usage.is_integer && fallback->type == kFloat) choice.second = kInt;
    if (!usage.is_integer && fallback->type == kInt) choice.second = usage.is_flag ? kBool : kFloat;
    return;
  }
  if (annotation.element) {
    choice.fixed = {*annotation.element, choice.rank};
  } else if (usage.is_integer) {
    choice.fixed = {DType::Int64, choice.rank, is_scalar};
  } else if (usage.is_flag && is_scalar) {
    choice.fixed = kBool;
    choice.second = kInt;
  } else if (usage.is_flag) {
    choice.fixed = {DType::Bool, choice.rank};
    choice.is_mask = true;
  }
  if (!usage.is_doubtful) return;
  guesses_.push_back(fmt::format("'{}' is taken to be {}{}", parameter.name,
                                 is_scalar ? "a number" : fmt::format("an array of rank {}", choice.rank),
                                 usage.cause_of_doubt));
}

Types TypeChooser::complete(const GivenSignature& signature) const {
  Types types = signature.types;
  while (types.size() < choices_.size() && defaults_[types.size()])
    types.push_back(*choices_[types.size()].fixed);
  if (types.size() != choices_.size()) {
    throw UsageError(fmt::format("--signature '{}': {} has {} parameters, not {}", signature.text,
                                 kernel_.name, choices_.size(), signature.types.size()));
  }
  for (std::size_t index = 0; index < types.size(); ++index) {
    const std::optional<ArgumentType>& annotated = choices_[index].annotated;
    if (!annotated || *annotated == types[index]) continue;
    throw UsageError(fmt::format("--signature '{}': '{}' is annotated as {}", signature.text,
                                 kernel_.definition->parameters[index].name, abi::to_string(*annotated)));
  }
  return types;
}

std::vector<std::optional<ArgumentType>> TypeChooser::annotations() const {
  std::vector<std::optional<ArgumentType>> types;
  for (const Choice& choice : choices_) types.push_back(choice.annotated);
  return types;
}

bool TypeChooser::needs_dtype() const {
  return std::ranges::any_of(choices_, [](const Choice& choice) { return !choice.fixed || choice.is_mask; });
}

Types TypeChooser::with_numpy_scalars(DType dtype) const {
  Types types;
  for (const Choice& choice : choices_) {
    const bool is_scalar = choice.rank == ArgumentType::kScalar;
    types.push_back(
        choice.fixed.value_or(ArgumentType{is_scalar ? abi::part_of(dtype) : dtype, choice.rank}));
  }
  return types;
}

std::vector<Types> TypeChooser::with_python_scalars(DType dtype) const {
  Types likeliest = with_numpy_scalars(dtype);
  std::vector<std::pair<std::size_t, ArgumentType>> seconds;
  for (std::size_t index = 0; index < likeliest.size(); ++index) {
    const Choice& choice = choices_[index];
    if (choice.second) seconds.emplace_back(index, *choice.second);
    if (choice.is_mask) seconds.emplace_back(index, ArgumentType{dtype, choice.rank});
    if (choice.fixed || likeliest[index].is_array()) continue;
    likeliest[index] = abi::is_float(abi::part_of(dtype)) ? kFloat : kInt;
    if (likeliest[index] == kFloat) seconds.emplace_back(index, kInt);
  }

  std::vector<Types> mixes{likeliest};
  if (seconds.size() > kMostMixedScalars) {
    Types& with_ints = mixes.emplace_back(likeliest);
    for (const auto& [index, second] : seconds) {
      if (!choices_[index].fixed) with_ints[index] = second;
    }
    return mixes;
  }
  for (const auto& [index, second] : seconds) {
    for (Types types : std::vector(mixes)) {
      types[index] = second;
      mixes.push_back(std::move(types));
    }
  }
  return mixes;
}

}  // namespace pyker::aot
