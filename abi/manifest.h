// The contents of a compiled package's manifest.json.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "abi/launch.h"

namespace pyker::abi {

/// The latest. A manifest is written in the earliest version that can hold it, which most hosts read.
inline constexpr int kManifestVersion = 2;

/// A kernel compiled for one combination of argument types.
struct Specialisation {
  /// The arguments are the Python function's parameters, in order.
  Signature signature;
  /// What `@bind` gave, one formula for each dimension; empty if the name was not bound.
  std::vector<Formula> global_work_size;
  std::vector<Formula> local_work_size;
  std::vector<Formula> global_work_offset;
  /// The plain entry point, which has no guards, comes first. A launcher takes the last one whose target,
  /// rank and guards suit the launch.
  std::vector<EntryPoint> entry_points;
  /// JSON that says where a parallel loop's reductions lie among the partial results.
  std::string results;
  /// Pairs of arguments for which one array would make the items race.
  std::vector<std::array<int, 2>> distinct_arrays;
  /// Several items would race, whatever the arguments.
  bool needs_single_item = false;
  /// Python's launcher refuses it where NumPy is set to act on floating-point errors, as the import does.
  bool refuses_float_traps = false;
};

struct PackagedKernel {
  std::string name;
  std::string file;  // The name of its .cl file, beside the manifest.
  std::vector<Specialisation> specialisations;
  /// Unless it is empty, all entry points but the plain ones are in this file instead.
  std::string tuned_file;
};

inline constexpr std::string_view kTunedFolder = "tuned";

inline std::string tuned_file_for(const std::string& file) { return std::string(kTunedFolder) + "/" + file; }

struct Manifest {
  std::string generator;  // "pyker" and its version.
  std::string source;     // The name of the Python file.
  std::vector<PackagedKernel> kernels;
  /// The parallel loops of offloaded functions, which have no launchers.
  std::vector<PackagedKernel> loops;
};

/// The text is damaged, or has a newer version than this build reads.
class ManifestError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string write_manifest(const Manifest& manifest);

/// Checks every index and type, so that the result is safe to evaluate and launch.
Manifest read_manifest(std::string_view json);

}  // namespace pyker::abi
