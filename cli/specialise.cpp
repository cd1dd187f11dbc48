#include "cli/specialise.h"

#include <fmt/core.h>

#include <algorithm>

namespace pyker::cli {
namespace {

using abi::DType;
using frontend::Object;

class Specialiser {
 public:
  Specialiser(FileEnvironment& environment, const KernelDefinition& kernel, Report& report)
      : environment_(environment), kernel_(kernel), report_(report), chooser_(environment, kernel, report) {}

  SpecialisedKernel run(const TypeFlags& flags) {
    for (const GivenSignature& signature : flags.signatures) {
      if (signature.kernel == kernel_.name) add(chooser_.complete(signature), report_);
    }
    if (tried_.empty()) {
      result_.took_default_dtypes = flags.dtypes.empty() && chooser_.needs_dtype();
      for (const DType dtype :
           flags.dtypes.empty() ? std::vector{DType::Float32, DType::Float64} : flags.dtypes) {
        add_dtype(dtype);
      }
    }
    result_.launcher = {kernel_.name, kernel_.definition, chooser_.defaults(), chooser_.annotations()};
    return std::move(result_);
  }

 private:
  std::optional<TypedVersion> lower(const Types& types, Report& errors) {
    std::vector<Object> arguments;
    for (int index = 0; index < std::ssize(types); ++index) {
      arguments.push_back({.kind = Object::Kind::Argument,
                           .type = types[index],
                           .argument = index,
                           .name = kernel_.definition->parameters[index].name});
    }
    abi::Specialisation description;
    std::optional<jit::TypedKernel> typed;
    const bool has_sizes =
        errors.attempt([&] { lower_bound_sizes(environment_, kernel_, arguments, description); });
    errors.attempt([&] { typed.emplace(environment_, kernel_.function, arguments, kernel_.options); });
    if (!has_sizes || !typed) return std::nullopt;
    description.signature = typed->signature();
    return TypedVersion{std::move(*typed), std::move(description)};
  }

  void add(const Types& types, Report& errors) {
    if (std::ranges::find(tried_, types) != tried_.end()) return;
    tried_.push_back(types);
    if (std::optional<TypedVersion> version = lower(types, errors))
      result_.versions.push_back(std::move(*version));
  }

  void add_dtype(DType dtype) {
    Report errors;
    add(chooser_.with_python_scalars(dtype), errors);
    if (errors.has_errors()) {
      report_.add_errors(with_advice(errors.errors(), dtype));
      return;
    }
    // Nobody asked for this version, so its failure is no error.
    add(chooser_.with_numpy_scalars(dtype), errors);
    if (!errors.has_errors()) return;
    report_.add_note(fmt::format("{} is not compiled for NumPy {} scalars: {}", kernel_.name,
                                 abi::name_of(dtype), errors.errors()[0].message));
  }

  /// Points to the flags from each error that some other dtype does not have.
  std::vector<frontend::Diagnostic> with_advice(std::vector<frontend::Diagnostic> errors, DType dtype) {
    if (!chooser_.needs_dtype()) return errors;
    const DType other = abi::is_float(dtype) ? DType::Int64 : DType::Float64;
    Report remaining;
    lower(chooser_.with_python_scalars(other), remaining);
    std::string types;
    for (const abi::ArgumentType& type : chooser_.with_python_scalars(dtype)) {
      types += (types.empty() ? "" : ", ") + abi::to_string(type);
    }
    for (frontend::Diagnostic& error : errors) {
      const auto is_same = [&](const auto& again) {
        return again.file == error.file && again.line == error.line && again.column == error.column;
      };
      if (std::ranges::any_of(remaining.errors(), is_same)) continue;
      error.notes.push_back(
          fmt::format("this is for {}({}); choose other types with --dtype {}, --signature or annotations",
                      kernel_.name, types, abi::name_of(other)));
    }
    return errors;
  }

  FileEnvironment& environment_;
  const KernelDefinition& kernel_;
  Report& report_;
  TypeChooser chooser_;
  std::vector<Types> tried_;
  SpecialisedKernel result_;
};

}  // namespace

SpecialisedKernel specialise(FileEnvironment& environment, const KernelDefinition& kernel,
                             const TypeFlags& flags, Report& report) {
  SpecialisedKernel result;
  report.attempt([&] { result = Specialiser(environment, kernel, report).run(flags); });
  return result;
}

}  // namespace pyker::cli
