// `pyker compile --check`.
#pragma once

#include <map>
#include <string>

namespace pyker::cli {

/// Has Clang read each entry point of the package `files` as OpenCL C 1.2, with the options of its manifest.
/// Returns a line that says so. Throws FileError with Clang's errors, or if Clang is missing.
std::string check_package(const std::map<std::string, std::string>& files);

}  // namespace pyker::cli
