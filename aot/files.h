// Whole files. Both functions throw FileError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pyker::aot {

std::string read_file(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace pyker::aot
