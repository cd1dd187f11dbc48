// All the files of a package, by their paths within it.
#pragma once

#include "aot/specialise_file.h"

namespace pyker::aot {

struct PackageOptions {
  bool is_plain = false;
  bool has_c_launchers = false;
};

/// Notes go to `report`. Throws FileError.
std::map<std::string, std::string> package_files(const std::string& source_name, const SpecialisedFile& file,
                                                 PackageOptions options, Report& report);

}  // namespace pyker::aot
