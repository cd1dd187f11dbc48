// The Python that `pyker import` writes: launchers, extern declarations and record dtypes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/clang/declarations.h"

namespace pyker::cli {

/// How the module builds its program. Paths are absolute, or from the module's folder.
struct Origin {
  std::filesystem::path file;
  std::vector<std::string> macros;
  std::vector<std::filesystem::path> include_folders;
};

struct PythonModule {
  std::string text;
  /// A line for each thing that it exports.
  std::string summary;
  /// What was left out or renamed, and why.
  std::vector<std::string> notes;
};

PythonModule write_python_module(const Declarations& declarations, const Origin& origin);

}  // namespace pyker::cli
