// How `pyker` calls pyker-clang. Both come from one build, so this is private and may change.
//
// The text of FILE is on standard input, and errors and notes go to standard error.
//
//   pyker-clang check FILE (OPTIONS KERNELS)...
//     Parses the text with each OPTIONS, under which it must define KERNELS. Both are words between spaces.
//   pyker-clang import FILE FOLDER (-DMACRO | -IFOLDER)...
//     Prints a summary for the user, a NUL, and a Python module that is to lie in FOLDER.
#pragma once

#include <string_view>

namespace pyker::cli {

// Exit statuses.
inline constexpr int kClangAccepted = 0;
inline constexpr int kClangRefused = 1;
inline constexpr int kClangUnusable = 2;

/// Among the OPTIONS of a check, it stands for a device without doubles.
inline constexpr std::string_view kWithoutFloat64 = "-cl-ext=-cl_khr_fp64";

/// The start of a module, by which pyker knows its own work.
inline constexpr std::string_view kImportMark = "# Written by `pyker import`, format 1.";

}  // namespace pyker::cli
