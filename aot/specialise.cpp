#include "aot/specialise.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/packaged_races.h"
#include "compiler/structured_kernel.h"
#include "frontend/limits.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::aot {
namespace {

using abi::DType;
using frontend::Object;

std::string listed(const Types& types) {
  std::string text;
  for (const abi::ArgumentType& type : types) text += (text.empty() ? "" : ", ") + abi::to_string(type);
  return text;
}

/// A package does not hold the class that would make the value again.
void refuse_instances_in_log(const abi::Log& log, const syntax::Stmt& definition) {
  for (const std::string& site : log.sites) {
    // Text inside a site has its quotation marks escaped.
    if (site.find(R"(["instance",)") == std::string::npos) continue;
    frontend::refuse(definition.span,
                     "a compiled package cannot print or return a dataclass or a named tuple",
                     "give its fields, one by one or in a plain tuple");
  }
}

/// Where the caller gives the size, a kernel whose items would race may be meant for one.
void guard_against_races(compiler::TypedKernel& kernel, abi::Specialisation& description) {
  try {
    kernel = compiler::guard_against_races(kernel, description);
  } catch (const frontend::CompileError&) {
    if (!description.global_work_size.empty()) throw;
    description.needs_single_item = true;
  }
}

class Specialiser {
 public:
  Specialiser(const KernelDefinition& kernel, const TypeChooser& chooser, const CallMaker& make_call,
              Report& report)
      : kernel_(kernel), chooser_(chooser), make_call_(make_call), report_(report) {}

  SpecialisedKernel run(const TypeFlags& flags) {
    for (const GivenSignature& signature : flags.signatures) {
      if (signature.kernel == kernel_.name) add(chooser_.complete(signature), report_);
    }
    if (tried_.empty()) add_inferred(flags);
    result_.launcher = {kernel_.name,           kernel_.name, kernel_.definition,     chooser_.defaults(),
                        chooser_.annotations(), positions_,   kernel_.options.is_task};
    return std::move(result_);
  }

 private:
  std::optional<TypedVersion> lower(const Types& types, Report& errors) {
    const Call call = make_call_(types);
    positions_.clear();
    for (const Object& argument : call.arguments)
      positions_.push_back(argument.kind == Object::Kind::Argument ? argument.argument : -1);
    abi::Specialisation description;
    std::optional<compiler::TypedKernel> typed;
    const bool has_sizes =
        errors.attempt([&] { lower_bound_sizes(*call.environment, kernel_, call.arguments, description); });
    try {
      ir::Module module =
          frontend::lower_kernel(*call.environment, kernel_.function, call.arguments, kernel_.options);
      for (const Object& table : call.tables) {
        module.arguments.resize(std::max<std::size_t>(module.arguments.size(), table.argument + 1));
        module.arguments[table.argument] = {table.name, table.type};
      }
      make_names_distinct(module.arguments);
      typed.emplace(std::move(module), kernel_.options, runtime::pass_settings(), true);
      for (const Object& table : call.tables) {
        if (!typed->signature().arguments[table.argument].written) continue;
        frontend::refuse(
            kernel_.definition->span,
            fmt::format("a package holds a copy of the global array '{}', so a kernel cannot write to it",
                        table.name),
            "pass it as an argument");
      }
      refuse_instances_in_log(typed->signature().log, *kernel_.definition);
      if (has_sizes) guard_against_races(*typed, description);
    } catch (const frontend::LimitError&) {
      throw;
    } catch (const frontend::CompileError& error) {
      errors.add_errors(error.diagnostics());
      return std::nullopt;
    }
    if (!has_sizes) return std::nullopt;
    description.signature = typed->signature();
    description.refuses_float_traps = !kernel_.options.fastmath.native;
    std::optional<compiler::TypedKernel> structured = lower_with_structure(types, *typed, description);
    return TypedVersion{std::move(*typed), std::move(description), std::move(structured)};
  }

  /// Empty if, for one, the kernel needs a helper's argument to be a constant.
  std::optional<compiler::TypedKernel> lower_with_structure(const Types& types,
                                                            const compiler::TypedKernel& typed,
                                                            const abi::Specialisation& description) const {
    const Call call = make_call_(types);
    frontend::Options options = kernel_.options;
    options.keeps_structure = true;
    try {
      return compiler::structured_form(
          typed, frontend::lower_kernel(*call.environment, kernel_.function, call.arguments, options),
          description);
    } catch (const frontend::CompileError&) {
      return std::nullopt;
    }
  }

  /// Returns whether the kernel is now compiled for `types`.
  bool add(const Types& types, Report& errors) {
    const auto known = std::ranges::find(tried_, types, &Attempt::types);
    if (known != tried_.end()) return known->has_compiled;
    std::optional<TypedVersion> version = lower(types, errors);
    tried_.push_back({types, version.has_value()});
    if (version) result_.versions.push_back(std::move(*version));
    return tried_.back().has_compiled;
  }

  void add_inferred(const TypeFlags& flags) {
    if (!chooser_.obstacle().empty()) {
      report_.add_errors(
          {{kernel_.definition->span,
            fmt::format("the types of {} are not known: {}", kernel_.name, chooser_.obstacle()),
            {"annotate the parameter: with its dataclass, NDArray[a record dtype], tuple[...] or "
             "Literal[...]",
             "or name the other kernels with --only"}}});
      return;
    }
    result_.took_default_dtypes = flags.dtypes.empty() && chooser_.needs_dtype();
    for (const DType dtype : flags.dtypes_or_default()) add_dtype(dtype);
    if (result_.versions.empty()) return;
    for (const std::string& guess : chooser_.guesses())
      report_.add_note(fmt::format("{}: {}; annotate it if that is wrong", kernel_.name, guess));
  }

  void add_dtype(DType dtype) {
    const std::vector<Types> mixes = chooser_.with_python_scalars(dtype);
    Report errors;
    bool has_any = add(mixes[0], errors);
    // Nobody asked for the other versions, so their failure is no error.
    Report ignored;
    for (const Types& types : mixes) has_any = add(types, ignored) || has_any;
    if (!has_any) {
      if (errors.has_errors()) report_.add_errors(with_advice(errors.errors(), dtype));
      return;
    }
    Report numpy_errors;
    const Types with_numpy = chooser_.with_numpy_scalars(dtype);
    if (std::ranges::count(mixes, with_numpy) != 0 || add(with_numpy, numpy_errors) ||
        !numpy_errors.has_errors())
      return;
    report_.add_note(fmt::format("{} is not compiled for NumPy {} scalars: {}", kernel_.name,
                                 abi::name_of(abi::part_of(dtype)), numpy_errors.errors()[0].message));
  }

  /// Says what to do about each error that other types would not have.
  std::vector<frontend::Diagnostic> with_advice(std::vector<frontend::Diagnostic> errors, DType dtype) {
    const Types failed = chooser_.with_python_scalars(dtype)[0];
    std::vector<bool> has_advice(errors.size());
    const auto try_instead = [&](const Types& types, bool may_be_reworded, const std::string& advice) {
      Report remaining;
      lower(types, remaining);
      for (std::size_t index = 0; index < errors.size(); ++index) {
        frontend::Diagnostic& error = errors[index];
        const auto is_same = [&](const frontend::Diagnostic& again) {
          return again.file == error.file && again.line == error.line && again.column == error.column &&
                 (may_be_reworded || again.message == error.message);
        };
        if (has_advice[index] || std::ranges::any_of(remaining.errors(), is_same)) continue;
        error.notes.push_back(fmt::format("this is for {}({}); {}", kernel_.name, listed(failed), advice));
        has_advice[index] = true;
      }
    };
    for (const std::string& name : chooser_.constants()) {
      errors.front().notes.push_back(
          fmt::format("a package takes '{}' as an ordinary argument, despite pk.const; if it must be a "
                      "constant, use a global",
                      name));
    }
    if (chooser_.needs_dtype()) {
      const DType other = dtype >= DType::Float16 ? DType::Int64 : DType::Float64;
      try_instead(
          chooser_.with_python_scalars(other)[0], true,
          fmt::format("choose other types with --dtype {}, --signature or annotations", abi::name_of(other)));
    }
    const auto annotations = chooser_.annotations();
    for (std::size_t index = 0; index < failed.size(); ++index) {
      if (annotations[index]) continue;
      Types deeper = failed;
      deeper[index] = {failed[index].dtype, std::max(failed[index].rank, 0) + 1};
      try_instead(deeper, false, "if those types are wrong, annotate the parameters, as in pk.float32[:, :]");
    }
    return errors;
  }

  struct Attempt {
    Types types;
    bool has_compiled = false;
  };

  const KernelDefinition& kernel_;
  const TypeChooser& chooser_;
  const CallMaker& make_call_;
  Report& report_;
  std::vector<int> positions_;
  std::vector<Attempt> tried_;
  SpecialisedKernel result_;
};

}  // namespace

void make_names_distinct(std::vector<abi::Argument>& arguments) {
  std::set<std::string> taken;
  for (abi::Argument& argument : arguments) {
    const std::string stem = argument.name.empty() ? "unused" : argument.name;
    argument.name = stem;
    for (int count = 2; !taken.insert(argument.name).second; ++count)
      argument.name = fmt::format("{}_{}", stem, count);
  }
}

SpecialisedKernel specialise(const KernelDefinition& kernel, const TypeChooser& chooser,
                             const CallMaker& make_call, const TypeFlags& flags, Report& report) {
  SpecialisedKernel result;
  report.attempt([&] {
    try {
      result = Specialiser(kernel, chooser, make_call, report).run(flags);
    } catch (const frontend::LimitError&) {
      result.is_beyond_limits = true;
      throw;
    }
  });
  return result;
}

SpecialisedKernel specialise(FileEnvironment& environment, const KernelDefinition& kernel,
                             const TypeFlags& flags, Report& report) {
  const auto make_call = [&](const Types& types) {
    Call call{{std::shared_ptr<void>(), &environment}};
    for (int index = 0; index < std::ssize(types); ++index) {
      call.arguments.push_back({.kind = Object::Kind::Argument,
                                .type = types[index],
                                .argument = index,
                                .name = kernel.definition->parameters[index].name});
    }
    return call;
  };
  SpecialisedKernel result;
  report.attempt([&] {
    const TypeChooser chooser(environment, kernel, read_declarations(environment, kernel, report));
    result = specialise(kernel, chooser, make_call, flags, report);
  });
  return result;
}

}  // namespace pyker::aot
