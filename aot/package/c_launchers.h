// The header and the source that `--emit c` adds to a package: a typed function for each specialisation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi/packaged_program.h"
#include "aot/package/launchers.h"

namespace pyker::aot {

/// The first line of both files, by which pyker knows its own work.
inline constexpr std::string_view kCLauncherMark =
    "/* Written by `pyker compile`, which will replace this whole folder. */";

/// The stem of both files, and the prefix of their functions: "kernels.py" gives "kernels_cl".
std::string c_package_name(const std::string& source_name);

struct CLaunchers {
  std::string header;
  std::string source;
  /// Why some kernels have no launcher.
  std::vector<std::string> notes;
};

/// `program_launchers` has one for each of the `programs`.
CLaunchers write_c_launchers(const std::string& source_name, const std::vector<Launcher>& launchers,
                             const std::vector<Launcher>& program_launchers,
                             const std::vector<abi::PackagedProgram>& programs);

}  // namespace pyker::aot
