#include "aot/specialise_live.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/program_steps.h"

namespace pyker::aot {
namespace {

bool has_types_of(const abi::Signature& one, const abi::Signature& other) {
  return std::ranges::equal(one.arguments, other.arguments, {}, &abi::Argument::type, &abi::Argument::type);
}

void merge(SpecialisedKernel kernel, std::vector<SpecialisedKernel>& kernels) {
  const auto same = std::ranges::find_if(kernels, [&](const SpecialisedKernel& other) {
    return other.launcher.test == kernel.launcher.test && other.launcher.leaves == kernel.launcher.leaves;
  });
  if (same == kernels.end()) {
    if (!kernels.empty()) kernel.launcher.kernel += fmt::format("-{}", kernels.size() + 1);
    kernels.push_back(std::move(kernel));
    return;
  }
  for (TypedVersion& version : kernel.versions) {
    const auto is_alike = [&](const TypedVersion& other) {
      return has_types_of(other.description.signature, version.description.signature);
    };
    if (std::ranges::none_of(same->versions, is_alike)) same->versions.push_back(std::move(version));
  }
}

std::vector<SpecialisedKernel> specialise_forms(const LiveDefinition& live, const TypeFlags& flags,
                                                Report& report) {
  std::vector<SpecialisedKernel> kernels;
  Report of_guesses;
  for (const LiveForm& form : live.forms) {
    Report own;
    SpecialisedKernel kernel = specialise(live.kernel, {*live.environment, live.kernel, form.parameters},
                                          form.make_call, flags, own);
    (form.is_guess && own.has_errors() ? of_guesses : report).add_all(own);
    if (own.has_errors()) continue;
    kernel.launcher.test = form.test;
    kernel.launcher.leaves = form.leaves;
    merge(std::move(kernel), kernels);
  }
  if (kernels.empty()) report.add_all(of_guesses);
  return kernels;
}

void add_version(const compiler::TypedProgram& typed, SpecialisedProgram& program) {
  ir::Module host;
  ir::DeviceProgram device = typed.for_package(host);
  make_names_distinct(host.arguments);
  const abi::Signature signature{{host.arguments.begin(), host.arguments.end() - abi::kProgramInputs}};
  std::vector<abi::Signature>& signatures = program.launcher.signatures;
  if (std::ranges::any_of(signatures, [&](const auto& other) { return has_types_of(other, signature); }))
    return;
  signatures.push_back(signature);

  std::vector<std::string> names;
  for (std::size_t index = 0; index < device.kernels.size(); ++index)
    names.push_back(fmt::format("{}.{}.{}", program.launcher.name, signatures.size(), index));
  try {
    program.for_c.specialisations.push_back(compiler::steps_of(host, device, names));
    program.for_c.specialisations.back().guards = typed.guards();
  } catch (const frontend::CompileError& error) {
    program.obstacles_for_c.push_back(error.diagnostics()[0]);
  }
  frontend::Options options = typed.options();
  // The program's passes have shown that.
  options.assumes_no_races = true;
  for (std::size_t index = 0; index < names.size(); ++index) {
    ir::DeviceKernel& kernel = device.kernels[index];
    make_names_distinct(kernel.module.arguments);
    program.kernels.push_back(
        {names[index], {std::move(kernel.module), options, typed.settings()}, kernel.rank});
  }
}

std::vector<Types> types_to_try(const TypeChooser& chooser, const std::string& name, const TypeFlags& flags) {
  std::vector<Types> given;
  std::vector<Types> likeliest;
  for (const GivenSignature& signature : flags.signatures) {
    if (signature.kernel == name) given.push_back(chooser.complete(signature));
  }
  for (const abi::DType dtype : flags.dtypes_or_default()) {
    Types types = chooser.with_python_scalars(dtype)[0];
    if (chooser.obstacle().empty() && std::ranges::count(likeliest, types) == 0)
      likeliest.push_back(std::move(types));
  }
  return given.empty() ? likeliest : given;
}

SpecialisedProgram specialise_program_once(const LiveDefinition& live, const TypeFlags& flags,
                                           Report& report) {
  const KernelDefinition& kernel = live.kernel;
  SpecialisedProgram program{.launcher = {kernel.name, kernel.name, kernel.definition},
                             .for_c = {kernel.name}};
  Report errors;
  std::string obstacle;
  for (const LiveForm& form : live.forms) {
    const TypeChooser chooser(*live.environment, kernel, form.parameters);
    if (obstacle.empty()) obstacle = chooser.obstacle();
    program.took_default_dtypes |=
        flags.dtypes.empty() && chooser.needs_dtype() && chooser.obstacle().empty();
    for (const Types& types : types_to_try(chooser, kernel.name, flags))
      errors.attempt([&] { add_version(form.lower_program(types), program); });
    // C has no strings or None, by which to choose among the others.
    if (!program.launcher.signatures.empty() && &form != &live.forms.back() &&
        (&form + 1)->test != form.test) {
      report.add_note(fmt::format(
          "the .cl file of {} is only for the first of its mixes of strings, classes and Nones{}{}",
          kernel.name, form.test.empty() ? "" : ": ", form.test));
      break;
    }
  }
  if (!program.launcher.signatures.empty()) return program;
  std::vector<frontend::Diagnostic> found = errors.errors();
  if (found.empty()) {
    report.add_note(fmt::format("{} has a launcher but no .cl file, since {}", kernel.name, obstacle));
  } else if (program.took_default_dtypes) {
    found[0].notes.emplace_back(
        "if the types were guessed wrongly, annotate the parameters or use --signature");
  }
  report.add_errors(found);
  return program;
}

/// All specialisations take the same tables, so it starts again if it meets a new one.
template <typename Specialise>
auto with_all_tables(const LiveDefinition& live, const TypeFlags& flags, Report& report,
                     Specialise specialise) {
  while (true) {
    const std::size_t known = live.count_tables();
    Report own;
    auto result = specialise(live, flags, own);
    if (live.count_tables() != known) continue;
    report.add_all(own);
    return result;
  }
}

}  // namespace

std::vector<SpecialisedKernel> specialise_live_kernel(const LiveDefinition& live, const TypeFlags& flags,
                                                      Report& report) {
  std::vector<SpecialisedKernel> kernels = with_all_tables(live, flags, report, specialise_forms);
  for (SpecialisedKernel& kernel : kernels) live.complete(kernel.launcher);
  return kernels;
}

SpecialisedProgram specialise_program(const LiveDefinition& live, const TypeFlags& flags, Report& report) {
  SpecialisedProgram program = with_all_tables(live, flags, report, specialise_program_once);
  program.launcher.is_program = true;
  live.complete(program.launcher);
  return program;
}

}  // namespace pyker::aot
