// Reads OpenCL C 1.2 with Clang, as for a 64-bit device. Only parse.cpp sees Clang's headers, which are slow.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/clang/declarations.h"

namespace pyker::cli {

/// `text` is that of the file `path`, which need not exist. `options` are those of the `clang` command.
/// Gives nothing if there are errors, which Clang prints. Throws std::runtime_error if Clang is incomplete.
std::optional<Declarations> parse_opencl_c(const std::string& path, const std::string& text,
                                           const std::vector<std::string>& options);

}  // namespace pyker::cli
