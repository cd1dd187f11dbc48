#include "aot/package/contents.h"

#include <fmt/core.h>

#include <set>

#include "aot/errors.h"
#include "aot/package/c_launchers.h"
#include "aot/package/folder.h"
#include "aot/package/native_files.h"
#include "compiler/native_entry_points.h"
#include "runtime/launch/packaged_kernel.h"

namespace pyker::aot {
namespace {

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

class PackageWriter {
 public:
  PackageWriter(const std::string& source_name, PackageOptions options, Report& report)
      : manifest_{"pyker " PYKER_VERSION, source_name, {}}, options_(options), report_(report) {}

  void add(const SpecialisedKernel& kernel) {
    std::vector<compiler::FileRequest> requests;
    for (const auto& [typed, description, structured] : kernel.versions) {
      requests.push_back({&typed, static_cast<int>(description.global_work_size.size()), &description,
                          structured ? &*structured : nullptr});
    }
    const abi::PackagedKernel packaged = add_file(kernel.launcher.kernel, requests);
    (kernel.is_loop ? manifest_.loops : manifest_.kernels).push_back(packaged);
    // A loop is for other hosts to call, and they have only OpenCL.
    if (kernel.is_loop) return;
    Launcher& launcher = launchers_.emplace_back(kernel.launcher);
    for (const TypedVersion& version : kernel.versions)
      launcher.signatures.push_back(version.description.signature);
    if (const auto code = options_.is_plain ? std::nullopt : compiler::compile_natively(requests))
      native_code_[packaged.file] = abi::write_native_code(*code, packaged);
  }

  void add(const SpecialisedProgram& program) {
    std::deque<abi::Specialisation> descriptions;
    std::vector<compiler::FileRequest> requests;
    for (const auto& [name, kernel, rank] : program.kernels)
      requests.push_back({&kernel, rank, &descriptions.emplace_back(abi::Specialisation{kernel.signature()}),
                          nullptr, true});
    if (!requests.empty()) {
      const abi::PackagedKernel all = add_file(program.launcher.name, requests);
      for (std::size_t index = 0; index < requests.size(); ++index)
        manifest_.kernels.push_back(
            {program.kernels[index].name, all.file, {all.specialisations[index]}, all.tuned_file});
    }
    if (!options_.has_c_launchers) return;
    for (const frontend::Diagnostic& obstacle : program.obstacles_for_c) {
      report_.add_note(fmt::format("{} has no launcher in C: on line {}, {}", program.launcher.name,
                                   obstacle.line, obstacle.message));
    }
    if (program.for_c.specialisations.empty()) return;
    programs_.push_back(program.for_c);
    program_launchers_.push_back(program.launcher);
  }

  std::map<std::string, std::string> finish(const CarriedPython& carried) && {
    const std::string& source_name = manifest_.source;
    files_.insert(carried.files.begin(), carried.files.end());
    files_[kLauncherFile] = write_launchers(source_name, launchers_, carried);
    files_[kManifestFile] = abi::write_manifest(manifest_);
    if (!programs_.empty()) files_[abi::kProgramsFile] = abi::write_programs(programs_);
    read_back();
    const NativeFiles native_files(files_[kManifestFile]);
    for (const auto& [source_file, json] : native_code_)
      files_[native_file_name(source_file)] = native_files.write(source_file, files_[source_file], json);
    if (options_.has_c_launchers) {
      CLaunchers in_c = write_c_launchers(source_name, launchers_, program_launchers_, programs_);
      files_[c_package_name(source_name) + ".h"] = std::move(in_c.header);
      files_[c_package_name(source_name) + ".c"] = std::move(in_c.source);
      for (const std::string& note : in_c.notes) report_.add_note(note);
    }
    return std::move(files_);
  }

 private:
  /// Gives a kernel with a specialisation for each request.
  abi::PackagedKernel add_file(const std::string& name, const std::vector<compiler::FileRequest>& requests) {
    compiler::CompiledFile compiled = compiler::compile_file(requests, !options_.is_plain);
    abi::PackagedKernel packaged{name, file_name_for(name, taken_)};
    for (std::size_t index = 0; index < requests.size(); ++index) {
      packaged.specialisations.emplace_back(*requests[index].description).entry_points =
          std::move(compiled.entry_points[index]);
    }
    if (!options_.is_plain) {
      packaged.tuned_file = abi::tuned_file_for(packaged.file);
      files_[packaged.tuned_file] =
          runtime::tuned_file_heading(compiled.source) + "\n" + compiled.tuned_source;
    }
    if (options_.is_plain && compiled.source.find("#ifndef POCL_") != std::string::npos) {
      report_.add_note(fmt::format(
          "PoCL cannot run {} from a --plain package, since it has a barrier in a loop or under a condition",
          name));
    }
    files_[packaged.file] = std::move(compiled.source);
    return packaged;
  }

  /// A package that its own reader refuses must not replace a good one.
  void read_back() {
    try {
      for (const abi::PackagedKernel& kernel : abi::read_manifest(files_[kManifestFile]).kernels) {
        if (native_code_.contains(kernel.file)) abi::read_native_code(native_code_[kernel.file], kernel);
      }
      if (!programs_.empty()) abi::read_programs(files_[abi::kProgramsFile]);
    } catch (const abi::ManifestError& error) {
      if (std::string_view(error.what()).find("nested too deeply") == std::string_view::npos) throw;
      throw FileError(
          "a kernel is too large for a package: a test of its launch nests more than 2000 deep\n"
          "note: write its many different indices as a loop, or call it by import");
    }
  }

  abi::Manifest manifest_;
  PackageOptions options_;
  Report& report_;
  std::map<std::string, std::string> files_;
  std::set<std::string> taken_;
  std::map<std::string, std::string> native_code_;  // By .cl file.
  std::vector<Launcher> launchers_;
  std::vector<abi::PackagedProgram> programs_;
  std::vector<Launcher> program_launchers_;
};

}  // namespace

std::map<std::string, std::string> package_files(const std::string& source_name, const SpecialisedFile& file,
                                                 PackageOptions options, Report& report) {
  PackageWriter writer(source_name, options, report);
  for (const SpecialisedKernel& kernel : file.kernels) writer.add(kernel);
  for (const SpecialisedProgram& program : file.programs) writer.add(program);
  return std::move(writer).finish(file.carried);
}

}  // namespace pyker::aot
