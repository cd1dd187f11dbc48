// The rule by which Make, Ninja and CMake learn what a package was made from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pyker::aot {

/// Its paths are absolute.
std::string depfile_text(const std::filesystem::path& target,
                         const std::vector<std::filesystem::path>& sources);

}  // namespace pyker::aot
