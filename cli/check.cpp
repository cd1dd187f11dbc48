#include "cli/check.h"

#include <fmt/core.h>

#include "abi/manifest.h"
#include "aot/errors.h"
#include "aot/package/folder.h"
#include "cli/clang/protocol.h"
#include "cli/clang_program.h"

namespace pyker::cli {
namespace {

/// Entry points with the same options are read together.
std::vector<std::string> arguments_for(const abi::PackagedKernel& kernel, const std::string& file) {
  std::map<std::string, std::string> names_by_options;
  for (const abi::Specialisation& specialisation : kernel.specialisations) {
    for (const abi::EntryPoint& entry : specialisation.entry_points) {
      if ((file == kernel.file) != (&entry == specialisation.entry_points.data())) continue;
      std::string options = entry.build_options;
      if (!entry.needs_float64) options.append(" ").append(kWithoutFloat64);
      names_by_options[options] += entry.name + " ";
    }
  }
  std::vector<std::string> arguments{"check", file};
  for (const auto& [options, names] : names_by_options) arguments.insert(arguments.end(), {options, names});
  return arguments;
}

}  // namespace

std::string check_package(const std::map<std::string, std::string>& files) {
  const abi::Manifest manifest = abi::read_manifest(files.at(aot::kManifestFile));
  std::size_t count = 0;
  std::string errors;
  for (const auto* kernels : {&manifest.kernels, &manifest.loops}) {
    for (const abi::PackagedKernel& kernel : *kernels) {
      for (const std::string& file : {kernel.file, kernel.tuned_file}) {
        if (file.empty()) continue;
        const ClangReply reply = run_clang_program(arguments_for(kernel, file), files.at(file));
        if (!reply.accepted) errors += reply.err;
      }
      for (const auto& specialisation : kernel.specialisations) count += specialisation.entry_points.size();
    }
  }
  if (!errors.empty()) {
    throw aot::FileError(
        fmt::format("the output is not valid OpenCL C 1.2\n{}note: nothing was written; to see the files, "
                    "leave out --check",
                    errors));
  }
  return fmt::format("checked {} entry point{} as OpenCL C 1.2\n", count, count == 1 ? "" : "s");
}

}  // namespace pyker::cli
