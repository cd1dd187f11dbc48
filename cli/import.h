// `pyker import`.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace pyker::cli {

struct ImportRequest {
  std::string input;
  std::string output;  // Empty for the module beside the input.
  std::vector<std::string> macros;
  std::vector<std::string> include_folders;
  bool replaces_edits = false;
};

/// Returns whether the input was free of errors, which go to `err`. Throws UsageError and FileError.
bool import_opencl_c(const ImportRequest& request, std::ostream& out, std::ostream& err);

}  // namespace pyker::cli
