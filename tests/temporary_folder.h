#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "support/system_files.h"

namespace pyker {

/// A new, empty folder, which is removed with the object. Its name is in no legacy code page.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (!system::create_private_folder(path_)) throw std::runtime_error("cannot make " + text());
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string text() const { return path_.string(); }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / system::path_of("pyker-é-中-🙂-" + system::random_name());
};

}  // namespace pyker
