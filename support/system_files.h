// What std::filesystem lacks. A path that is held in a string is UTF-8 on Windows.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace pyker::system {

/// The way from a string to a path, unless it is ASCII. The path's own constructor may take it for a legacy
/// code page on Windows, though `string()` gives UTF-8.
inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// In binary mode, and not passed on to child processes.
using File = std::unique_ptr<std::FILE, CloseFile>;

/// These give null, and set errno, if they fail.
File open_to_read(const std::filesystem::path& path);
File open_to_write(const std::filesystem::path& path);

/// Null unless it is a plain file that this user owns, and that no other can write.
File open_if_private(const std::filesystem::path& path);

/// A new file for this user alone. Null if the name is taken, even by a link, or if the process may not write
/// that many bytes to a file.
File create_private_file(const std::filesystem::path& path, std::size_t bytes);

/// Makes one new folder for this user alone.
bool create_private_folder(const std::filesystem::path& path);

/// Swaps two names in one step. False where the file system cannot.
bool exchange(const std::filesystem::path& first, const std::filesystem::path& second);

/// Appends the rest of the file to `text`. False if reading fails, or once `text` is longer than `most`.
bool read_rest(std::FILE* file, std::string& text, std::size_t most = SIZE_MAX);

bool write_and_close(File file, std::string_view bytes);

/// Differs at each call, also among forked processes and among machines.
std::uint64_t random_number();

/// Sixteen hexadecimal digits for the name of a temporary file, since process ids repeat on a shared disk.
std::string random_name();

/// Waits until no other holds one for this folder. It does nothing where the file system has no locks.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  std::intptr_t handle_;
};

}  // namespace pyker::system
