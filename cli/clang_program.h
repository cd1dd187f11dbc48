// Starts pyker-clang, the optional program of cli/clang/. Its LLVM must not share a process with a driver's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pyker::cli {

struct ClangReply {
  /// False if the OpenCL C has errors, which are then in `err`.
  bool accepted = false;
  std::string out;
  std::string err;
};

/// Throws FileError, saying what to install, if the program is missing or cannot run.
ClangReply run_clang_program(const std::vector<std::string>& arguments, std::string_view input);

}  // namespace pyker::cli
