#include "cli/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "aot/checksums.h"
#include "aot/errors.h"
#include "aot/files.h"
#include "aot/package/c_launchers.h"
#include "aot/package/depfile.h"
#include "aot/package/folder.h"
#include "aot/package/native_files.h"
#include "aot/specialise_loop.h"
#include "cli/check.h"
#include "compiler/native_entry_points.h"
#include "runtime/launch/packaged_kernel.h"
#include "support/system_files.h"
#include "support/words.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostKernels = 1000;
constexpr std::size_t kMostSpecialisations = 4000;

/// A name that differs from all in `taken`, even on a file system that ignores case.
std::string file_name_for(const std::string& kernel, std::set<std::string>& taken) {
  constexpr std::size_t kLongestStem = 200;
  const std::string stem = kernel.size() > kLongestStem ? "kernel" : kernel;
  for (int count = 1;; ++count) {
    std::string name = count == 1 ? stem + ".cl" : fmt::format("{}-{}.cl", stem, count);
    std::string folded = name;
    for (char& letter : folded) {
      if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    if (taken.insert(folded).second) return name;
  }
}

std::map<std::string, std::string> package_files(const std::string& source_name,
                                                 const std::vector<aot::SpecialisedKernel>& kernels,
                                                 const CompileRequest& request, aot::Report& report) {
  std::map<std::string, std::string> files;
  abi::Manifest manifest{"pyker " PYKER_VERSION, source_name, {}};
  std::vector<aot::Launcher> launchers;
  std::set<std::string> taken;
  std::map<std::string, std::string> native_code;  // By .cl file.
  for (const auto& [launcher, versions, took_defaults, is_loop] : kernels) {
    std::vector<compiler::FileRequest> requests;
    for (const auto& [typed, description] : versions) {
      requests.push_back({&typed, static_cast<int>(description.global_work_size.size()), &description});
    }
    compiler::CompiledFile compiled = compiler::compile_file(requests, !request.is_plain);
    abi::PackagedKernel& packaged = (is_loop ? manifest.loops : manifest.kernels).emplace_back();
    packaged.name = launcher.name;
    packaged.file = file_name_for(launcher.name, taken);
    for (std::size_t index = 0; index < versions.size(); ++index) {
      packaged.specialisations.emplace_back(versions[index].description).entry_points =
          std::move(compiled.entry_points[index]);
    }
    if (!request.is_plain) {
      packaged.tuned_file = abi::tuned_file_for(packaged.file);
      files[packaged.tuned_file] =
          runtime::tuned_file_heading(compiled.source) + "\n" + compiled.tuned_source;
    }
    files[packaged.file] = std::move(compiled.source);
    // A loop is for other hosts to call, and they have only OpenCL.
    if (is_loop) continue;
    launchers.push_back(launcher);
    for (const auto& version : versions) launchers.back().signatures.push_back(version.description.signature);
    if (const auto code = request.is_plain ? std::nullopt : compiler::compile_natively(requests))
      native_code[packaged.file] = abi::write_native_code(*code, packaged);
  }
  files[aot::kLauncherFile] = aot::write_launchers(source_name, launchers);
  files[aot::kManifestFile] = abi::write_manifest(manifest);
  // A package that its own reader refuses must not replace a good one.
  try {
    for (const abi::PackagedKernel& kernel : abi::read_manifest(files[aot::kManifestFile]).kernels) {
      if (native_code.contains(kernel.file)) abi::read_native_code(native_code[kernel.file], kernel);
    }
  } catch (const abi::ManifestError& error) {
    if (std::string_view(error.what()).find("nested too deeply") == std::string_view::npos) throw;
    throw aot::FileError(
        "a kernel is too large for a package: a test of its launch nests more than 2000 deep\n"
        "note: write its many different indices as a loop, or call it by import");
  }
  const aot::NativeFiles native_files(files[aot::kManifestFile]);
  for (const auto& [source_file, json] : native_code)
    files[aot::native_file_name(source_file)] = native_files.write(source_file, files[source_file], json);
  if (request.emit == "c") {
    aot::CLaunchers in_c = aot::write_c_launchers(manifest, launchers);
    files[aot::c_package_name(source_name) + ".h"] = std::move(in_c.header);
    files[aot::c_package_name(source_name) + ".c"] = std::move(in_c.source);
    for (const std::string& note : in_c.notes) report.add_note(note);
  }
  return files;
}

void check_names(const std::vector<aot::KernelDefinition>& kernels, const aot::TypeFlags& flags,
                 aot::Report& report) {
  std::string names;
  for (const aot::KernelDefinition& kernel : kernels) {
    names += (names.empty() ? "" : ", ") + kernel.name;
    if (!is_dunder(kernel.name)) continue;
    report.add_errors({{kernel.definition->span,
                        "a package cannot export a name that Python keeps for itself",
                        {"rename the kernel"}}});
  }
  for (const aot::GivenSignature& signature : flags.signatures) {
    if (report.has_errors() ||
        std::ranges::count(kernels, signature.kernel, &aot::KernelDefinition::name) != 0)
      continue;
    throw aot::UsageError(fmt::format("--signature '{}': there is no kernel called {}\nnote: the file has {}",
                                      signature.text, signature.kernel, names));
  }
}

std::vector<aot::SpecialisedKernel> specialise_all(aot::FileEnvironment& environment,
                                                   const aot::TypeFlags& flags, aot::Report& report) {
  const std::vector<aot::KernelDefinition> definitions = find_kernels(environment, report);
  const std::vector<aot::LoopDefinition> loops = find_loops(environment, report);
  if (definitions.empty() && loops.empty() && !report.has_errors()) {
    frontend::refuse({environment.input().tree->file.get()}, "the file has no kernels",
                     "a kernel is a function at module level with pyker's @kernel or @task, or a prange loop "
                     "in one with @offload");
  }
  std::vector<aot::KernelDefinition> all = definitions;
  for (const aot::LoopDefinition& loop : loops) all.push_back(loop.kernel);
  if (all.size() > kMostKernels) {
    frontend::refuse(all[kMostKernels].definition->span,
                     fmt::format("a package has at most {} kernels and loops", kMostKernels),
                     "split the file");
  }
  check_names(all, flags, report);

  std::vector<aot::SpecialisedKernel> kernels;
  std::size_t versions = 0;
  const auto add = [&](const aot::KernelDefinition& definition, aot::SpecialisedKernel kernel) {
    versions += kernels.emplace_back(std::move(kernel)).versions.size();
    if (versions <= kMostSpecialisations) return;
    frontend::refuse(definition.definition->span,
                     fmt::format("a package has at most {} specialisations", kMostSpecialisations),
                     "split the file, or compile for fewer types with --dtype, --signature or annotations");
  };
  for (const aot::KernelDefinition& definition : definitions)
    add(definition, aot::specialise(environment, definition, flags, report));
  for (const aot::LoopDefinition& loop : loops)
    add(loop.kernel, aot::specialise_loop(environment, loop, flags, report));
  std::erase_if(kernels, [](const aot::SpecialisedKernel& kernel) { return kernel.versions.empty(); });
  if (kernels.empty() && !report.has_errors())
    frontend::refuse({environment.input().tree->file.get()}, "none of the file's kernels can be packaged");
  if (!report.has_errors() && std::ranges::any_of(kernels, &aot::SpecialisedKernel::took_default_dtypes)) {
    report.add_note(
        "untyped parameters are compiled for float32 and float64; choose others with --dtype or --signature");
  }
  return kernels;
}

fs::path folder_for(const CompileRequest& request) {
  return request.output.empty() ? aot::default_package_folder(system::path_of(request.input))
                                : system::path_of(request.output);
}

/// Writes the package, or compares it with the one that is there. Gives what to print, with `summary` if it
/// wrote.
std::string deliver(const CompileRequest& request, const std::map<std::string, std::string>& files,
                    const std::vector<fs::path>& sources, const std::string& summary, aot::Report& report) {
  const fs::path folder = folder_for(request);
  const std::string checked = request.checks ? check_package(files) : "";
  if (request.only_compares) {
    const std::vector<std::string> outdated = aot::outdated_files(folder, files);
    if (outdated.empty()) return folder.string() + " is up to date\n" + checked;
    throw aot::FileError(
        fmt::format("{} is out of date in {}\nnote: run the same command without --up-to-date",
                    folder.string(), join(outdated)));
  }
  if (const auto copy = aot::write_package(folder, files, request.replaces_edits))
    report.add_note(aot::describe_backup(*copy));
  if (!request.depfile.empty())
    aot::write_file(system::path_of(request.depfile),
                    aot::depfile_text(folder / aot::kManifestFile, sources));
  return "wrote " + folder.string() + "\n" + summary + checked;
}

/// A depfile must replace nothing of the user's, nor stand in the way of the next package.
void check_depfile(const CompileRequest& request) {
  const fs::path path = system::path_of(request.depfile);
  if (path.extension() != ".d") throw aot::UsageError("the name of a depfile must end in .d");
  const fs::path folder = folder_for(request);
  if (*fs::proximate(path, folder).begin() != "..")
    throw aot::UsageError("a depfile must lie outside the package's folder");
}

}  // namespace

bool compile(const CompileRequest& request, const aot::SourceDecoder& decode, std::ostream& out,
             std::ostream& err) {
  if (request.signatures.size() > kMostSpecialisations)
    throw aot::UsageError(fmt::format("--signature may be given at most {} times", kMostSpecialisations));
  aot::TypeFlags flags;
  std::ranges::transform(request.dtypes, std::back_inserter(flags.dtypes), aot::parse_dtype);
  std::ranges::transform(request.signatures, std::back_inserter(flags.signatures), aot::parse_signature);
  const bool emits_ir = request.emit == "ir";
  if (emits_ir && !request.output.empty())
    throw aot::UsageError("--emit ir prints its result, so it takes no -o");
  if (emits_ir && request.checks)
    throw aot::UsageError("--emit ir makes no OpenCL C, so it takes no --check");
  if (emits_ir && (request.only_compares || !request.depfile.empty()))
    throw aot::UsageError("--emit ir writes no package, so it takes no --up-to-date or --depfile");
  if (!request.depfile.empty()) check_depfile(request);
  const fs::path input = system::path_of(request.input);
  if (std::error_code ignored; fs::is_directory(input, ignored)) {
    throw aot::FileError(fmt::format("{} is a folder; name a Python file", request.input));
  }

  aot::Report report;
  std::string result;
  std::map<std::string, std::string> files;
  std::vector<fs::path> sources;
  report.attempt([&] {
    aot::FileEnvironment environment(input, decode);
    const std::vector<aot::SpecialisedKernel> kernels = specialise_all(environment, flags, report);
    if (report.has_errors()) return;
    sources = environment.paths();
    if (!emits_ir) files = package_files(input.filename().string(), kernels, request, report);
    for (const aot::SpecialisedKernel& kernel : kernels) {
      for (const auto& [typed, description] : kernel.versions) {
        result += (emits_ir ? typed.listing()
                            : "  " + runtime::describe_call(kernel.launcher.name, description.signature)) +
                  "\n";
      }
    }
  });
  if (!report.has_errors())
    out << (emits_ir ? result : deliver(request, files, sources, result, report)) << std::flush;
  err << report.render(input.parent_path());
  return !report.has_errors();
}

}  // namespace pyker::cli
