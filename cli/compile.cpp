#include "cli/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "aot/checksums.h"
#include "aot/errors.h"
#include "aot/files.h"
#include "aot/package/contents.h"
#include "aot/package/depfile.h"
#include "aot/package/folder.h"
#include "cli/check.h"
#include "runtime/launch/packaged_kernel.h"
#include "support/system_files.h"
#include "support/words.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

std::string listing_of(const aot::SpecialisedFile& file) {
  std::string text;
  for (const aot::SpecialisedKernel& kernel : file.kernels) {
    for (const aot::TypedVersion& version : kernel.versions) text += version.kernel.listing() + "\n";
  }
  for (const aot::SpecialisedProgram& program : file.programs) {
    for (const aot::ProgramKernel& each : program.kernels) text += each.kernel.listing() + "\n";
  }
  return text;
}

std::string summary_of(const aot::SpecialisedFile& file) {
  std::string text;
  const auto add = [&](const aot::Launcher& launcher, const abi::Signature& signature) {
    text += "  " + runtime::describe_call(launcher.kernel, signature) + "\n";
  };
  for (const aot::SpecialisedKernel& kernel : file.kernels) {
    for (const aot::TypedVersion& version : kernel.versions)
      add(kernel.launcher, version.description.signature);
  }
  for (const aot::SpecialisedProgram& program : file.programs) {
    for (const abi::Signature& signature : program.launcher.signatures) add(program.launcher, signature);
  }
  if (!file.carried.exports.empty()) text += "  with their Python: " + join(file.carried.exports) + "\n";
  return text;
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

bool compile(const CompileRequest& request, const aot::SourceDecoder& decode, const aot::LiveLoader& load,
             std::ostream& out, std::ostream& err) {
  if (request.signatures.size() > aot::kMostSpecialisations)
    throw aot::UsageError(
        fmt::format("--signature may be given at most {} times", aot::kMostSpecialisations));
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
    const aot::SpecialisedFile file =
        aot::specialise_file({input, flags, request.only, request.imports}, decode, load, report);
    if (report.has_errors()) return;
    sources = file.sources;
    if (!emits_ir)
      files = aot::package_files(input.filename().string(), file, {request.is_plain, request.emit == "c"},
                                 report);
    result = emits_ir ? listing_of(file) : summary_of(file);
  });
  if (!report.has_errors())
    out << (emits_ir ? result : deliver(request, files, sources, result, report)) << std::flush;
  err << report.render(input.parent_path());
  return !report.has_errors();
}

}  // namespace pyker::cli
