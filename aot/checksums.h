// Checksums in the comments of generated files, by which pyker tells its own output from edited files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace pyker::aot {

/// A comment line with the checksum of another file. Line ends do not count, since Git may change them.
std::string checksum_line(std::string_view name, std::string_view contents);

/// Whether `python` has the `checksum_line` for these contents.
bool has_checksum(std::string_view python, std::string_view name, std::string_view contents);

/// Whether `python` has a `checksum_line` for this name.
bool lists_checksum(std::string_view python, std::string_view name);

/// Adds a last line with the checksum of all before it.
std::string with_own_checksum(std::string python);

enum class Edits : std::uint8_t { None, Some, Unknown };

/// What has happened to a text since `with_own_checksum`. Unknown if it has no such line.
Edits edits_to(std::string_view python);

/// A free name beside `path`, which Python does not import.
std::filesystem::path backup_path(const std::filesystem::path& path);

std::string describe_backup(const std::filesystem::path& backup);

/// Throws the FileError that keeps the edited `file` of `output` from being replaced.
[[noreturn]] void refuse_edited(const std::filesystem::path& output, std::string_view file);

}  // namespace pyker::aot
