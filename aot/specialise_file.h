// Compiles all that a file has for a package: from its text where that is enough, and else from live objects.
#pragma once

#include "aot/specialise_live.h"

namespace pyker::aot {

inline constexpr std::size_t kMostSpecialisations = 4000;

struct FileRequest {
  std::filesystem::path input;
  TypeFlags types;
  /// Unless it is empty, the names of all that is wanted.
  std::vector<std::string> only;
  bool imports = false;
};

struct SpecialisedFile {
  /// The syntax trees of the others lie in these.
  std::vector<std::shared_ptr<void>> holders;
  /// With the loops. The forms of one kernel are neighbours.
  std::vector<SpecialisedKernel> kernels;
  std::vector<SpecialisedProgram> programs;
  CarriedPython carried;
  /// The files that were read.
  std::vector<std::filesystem::path> sources;
};

/// Errors go to `report` or are thrown as frontend::CompileError. Throws UsageError and FileError too.
SpecialisedFile specialise_file(const FileRequest& request, const SourceDecoder& decode,
                                const LiveLoader& load, Report& report);

}  // namespace pyker::aot
