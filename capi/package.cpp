#include "capi/package.h"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>

#include "capi/boundary.h"
#include "support/system_files.h"

using namespace pyker;
using namespace pyker::capi;
using system::path_of;

namespace {

std::string read_file(const std::string& path) {
  const system::File file = system::open_to_read(path_of(path));
  if (std::string text; file && system::read_rest(file.get(), text)) return text;
  const std::string reason = std::generic_category().message(errno);
  throw Failure(PYKER_PACKAGE_ERROR, fmt::format("cannot read {}: {}", path, reason));
}

runtime::SourceOnDisk read_source(const std::filesystem::path& path) {
  return {path.string(), read_file(path.string())};
}

LoadedKernel load_kernel(abi::PackagedKernel kernel, const std::filesystem::path& folder) {
  LoadedKernel loaded;
  for (const abi::Specialisation& specialisation : kernel.specialisations) {
    const std::vector<abi::LogSite> sites = abi::read_log_sites(specialisation.signature.log);
    loaded.messages.push_back({sites, abi::unprintable_part(sites), abi::flatten_results(sites)});
  }
  runtime::SourceOnDisk plain = read_source(folder / path_of(kernel.file));
  const std::filesystem::path tuned = folder / path_of(kernel.tuned_file);
  loaded.launcher = std::make_unique<runtime::PackagedKernel>(
      std::move(kernel), std::move(plain),
      is_regular_file(tuned) ? read_source(tuned) : runtime::SourceOnDisk());
  return loaded;
}

}  // namespace

pyker_status pyker_package_load(const char* folder, pyker_package** package) {
  return make_handle(__func__, package, [&] {
    if (required(folder, "folder") == '\0') throw std::invalid_argument("folder is empty");
    const std::string manifest = (path_of(folder) / "manifest.json").string();
    auto loaded = std::make_unique<pyker_package>();
    try {
      for (abi::PackagedKernel& kernel : abi::read_manifest(read_file(manifest)).kernels) {
        const std::string name = kernel.name;
        loaded->kernels.emplace(name, load_kernel(std::move(kernel), path_of(folder)));
      }
      if (const auto programs = path_of(folder) / abi::kProgramsFile; is_regular_file(programs))
        loaded->programs = abi::read_programs(read_file(programs.string()));
    } catch (const abi::ManifestError& error) {
      throw abi::ManifestError(fmt::format("{}: {}", manifest, error.what()));
    }
    return loaded.release();
  });
}

void pyker_package_release(pyker_package* package) {
  guarded(__func__, [&] { delete package; });
}
