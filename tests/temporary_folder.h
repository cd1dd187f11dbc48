#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "runtime/system_files.h"

namespace pyker {

/// A new, empty folder, which is removed with the object. Its name is in no legacy code page.
class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_((std::filesystem::temp_directory_path() / ("pyker-é-中-" + runtime::system::random_name()))
                  .string()) {
    if (!runtime::system::create_private_folder(path_)) throw std::runtime_error("cannot make " + path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace pyker
