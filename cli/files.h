// Whole files. Both functions throw FileError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/system_files.h"

namespace pyker::cli {

using runtime::system::path_of;

std::string read_file(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace pyker::cli
