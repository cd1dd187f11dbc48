#include "aot/package/folder.h"

#include <fmt/core.h>

#include <set>

#include "abi/manifest.h"
#include "abi/packaged_program.h"
#include "aot/checksums.h"
#include "aot/errors.h"
#include "aot/files.h"
#include "aot/package/c_launchers.h"
#include "aot/package/launchers.h"
#include "aot/package/native_files.h"
#include "frontend/syntax/literals.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent) : path_(parent / (".pyker-" + system::random_name())) {
    // Not a private folder: on Windows, the package would inherit that.
    if (!fs::create_directory(path_)) throw fs::filesystem_error("", make_error_code(std::errc::file_exists));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

[[noreturn]] void keep(const fs::path& folder, std::string_view reason) {
  throw FileError(fmt::format("will not replace {}: {}\nnote: move it away, or name another folder with -o",
                              folder.string(), reason));
}

std::string read_launchers(const fs::path& folder) {
  return fs::is_regular_file(folder / kLauncherFile) ? read_file(folder / kLauncherFile) : "";
}

/// The files that the package in `folder` says are its own, as paths from there.
std::set<fs::path> own_files(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kManifestFile)) keep(folder, "it is not a package that pyker wrote");
  std::set<fs::path> files{kManifestFile};
  const auto add_if_marked = [&](const fs::path& name, std::string_view mark) {
    if (fs::is_regular_file(folder / name) && read_file(folder / name).starts_with(mark)) files.insert(name);
  };
  const std::string launchers = read_launchers(folder);
  try {
    const abi::Manifest manifest = abi::read_manifest(read_file(folder / kManifestFile));
    for (const auto* list : {&manifest.kernels, &manifest.loops}) {
      for (const abi::PackagedKernel& kernel : *list) {
        files.insert(system::path_of(kernel.file));
        if (!kernel.tuned_file.empty()) files.insert(system::path_of(kernel.tuned_file));
      }
    }
    for (const abi::PackagedKernel& kernel : manifest.kernels) {
      // A damaged one may have lost its mark, and --force must still replace it.
      const std::string name = native_file_name(kernel.file);
      if (lists_checksum(launchers, name)) files.insert(system::path_of(name));
      add_if_marked(system::path_of(name), kNativeFileMark);
    }
    for (const char* extension : {".h", ".c"})
      add_if_marked(system::path_of(c_package_name(manifest.source) + extension), kCLauncherMark);
  } catch (const abi::ManifestError& error) {
    keep(folder, fmt::format("cannot tell whether pyker wrote it, since {}", error.what()));
  }
  add_if_marked(kLauncherFile, kLauncherMark);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    const bool may_be_own = name.parent_path() == kCarriedFolder || name == abi::kProgramsFile;
    if (may_be_own && lists_checksum(launchers, name.generic_string())) files.insert(name);
  }
  return files;
}

void check_replaceable(const fs::path& folder) {
  if (!fs::is_directory(folder)) keep(folder, "it is not a folder");
  if (fs::equivalent(folder, ".")) keep(folder, "it is the working folder");
  if (fs::is_empty(folder)) return;
  const std::set<fs::path> own = own_files(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    const auto is_cache = [](const fs::path& path) {
      return path == "__pycache__" || path == fs::path(kCarriedFolder) / "__pycache__";
    };
    const bool is_bytecode = is_cache(name.parent_path()) && name.extension() == ".pyc";
    const bool is_own =
        entry.is_directory()
            ? is_cache(name) || name == kCarriedFolder || name == kNativeFolder || name == abi::kTunedFolder
            : is_bytecode || own.contains(name) || name.filename() == ".DS_Store";
    if (!is_own || entry.is_symlink())
      keep(folder, fmt::format("it holds {}, which pyker did not write", name.generic_string()));
  }
}

/// Throws if one of the package's files has been edited. False if it has no checksums to tell by.
bool verify_checksums(const fs::path& folder) {
  if (fs::is_empty(folder)) return true;
  const std::string launchers = read_launchers(folder);
  const Edits edits = edits_to(launchers);
  if (edits == Edits::Unknown) return false;
  if (edits == Edits::Some) refuse_edited(folder, kLauncherFile);
  for (const fs::path& name : own_files(folder)) {
    if (name == kLauncherFile || !fs::exists(folder / name)) continue;
    if (!has_checksum(launchers, name.generic_string(), read_file(folder / name)))
      refuse_edited(folder, name.generic_string());
  }
  return true;
}

void add_checksums(std::map<std::string, std::string>& files) {
  std::string launchers = files.at(kLauncherFile) + "\n\n";
  for (const auto& [name, contents] : files) {
    if (name != kLauncherFile) launchers += checksum_line(name, contents);
  }
  files[kLauncherFile] = with_own_checksum(std::move(launchers));
}

/// Leaves the old contents of `target` inside `scratch`.
void replace(const fs::path& target, const fs::path& fresh, const fs::path& scratch) {
  fs::permissions(fresh, fs::status(target).permissions());
  if (system::exchange(fresh, target)) return;
  // Not every file system can exchange.
  const fs::path old = scratch / "old";
  fs::rename(target, old);
  try {
    fs::rename(fresh, target);
  } catch (const fs::filesystem_error&) {
    fs::rename(old, target);
    throw;
  }
}

}  // namespace

fs::path default_package_folder(const fs::path& input) {
  std::string name = input.stem().string() + "_cl";
  for (char& character : name) {
    if (!syntax::is_name_character(character)) character = '_';
  }
  return input.parent_path() / system::path_of(name[0] >= '0' && name[0] <= '9' ? "_" + name : name);
}

std::vector<std::string> outdated_files(const fs::path& folder, std::map<std::string, std::string> files) {
  add_checksums(files);
  std::vector<std::string> outdated;
  for (const auto& [name, contents] : files) {
    const fs::path path = folder / system::path_of(name);
    if (!fs::is_regular_file(path) || !has_checksum(checksum_line(name, contents), name, read_file(path)))
      outdated.push_back(name);
  }
  return outdated;
}

std::optional<fs::path> write_package(const fs::path& folder, std::map<std::string, std::string> files,
                                      bool replaces_edits) {
  add_checksums(files);
  try {
    fs::path target = fs::weakly_canonical(fs::absolute(folder));
    if (!target.has_filename()) target = target.parent_path();
    fs::create_directories(target.parent_path());
    // Keeps two runs from checking and replacing the same package at once.
    const system::FolderLock lock(target.parent_path());
    const bool exists = fs::exists(fs::symlink_status(target));
    if (exists) check_replaceable(folder);
    std::optional<fs::path> backup;
    if (exists && !replaces_edits && !verify_checksums(folder)) backup = backup_path(target);

    const ScratchFolder scratch(target.parent_path());
    const fs::path fresh = scratch.path() / "new";
    fs::create_directory(fresh);
    for (const auto& [name, contents] : files) {
      const fs::path path = fresh / system::path_of(name);
      fs::create_directory(path.parent_path());
      write_file(path, contents);
    }
    if (backup) fs::copy(target, *backup, fs::copy_options::recursive);
    if (exists) {
      replace(target, fresh, scratch.path());
    } else {
      fs::rename(fresh, target);
    }
    return backup;
  } catch (const fs::filesystem_error& error) {
    throw FileError(fmt::format("cannot write {}: {}", folder.string(), error.code().message()));
  }
}

}  // namespace pyker::aot
