// The folder of a compiled package: its name, and replacing it without ever losing a user's file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pyker::aot {

inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr const char* kLauncherFile = "__init__.py";

/// Beside `input`, with a name that Python can import: "my-kernels.py" gives "my_kernels_cl".
std::filesystem::path default_package_folder(const std::filesystem::path& input);

/// Makes `folder` hold just `files`, by name, with their checksums in the launcher file. Others see the old
/// package or the new one, never a mixture. Throws FileError, having changed nothing, if the folder holds
/// anything that pyker did not write. Unless it `replaces_edits`, it does so too if a file has been edited;
/// and if it cannot tell, it keeps the old package under the name that it returns.
std::optional<std::filesystem::path> write_package(const std::filesystem::path& folder,
                                                   std::map<std::string, std::string> files,
                                                   bool replaces_edits);

/// Those of `files` that `folder` lacks, or holds otherwise than `write_package` would leave them.
std::vector<std::string> outdated_files(const std::filesystem::path& folder,
                                        std::map<std::string, std::string> files);

}  // namespace pyker::aot
