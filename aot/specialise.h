// Takes a kernel through the frontend, once for each combination of argument types.
#pragma once

#include <vector>

#include "aot/package/launchers.h"
#include "aot/types/type_chooser.h"
#include "compiler/typed_kernel.h"

namespace pyker::aot {

struct TypeFlags {
  std::vector<abi::DType> dtypes;
  std::vector<GivenSignature> signatures;

  std::vector<abi::DType> dtypes_or_default() const {
    return dtypes.empty() ? std::vector{abi::DType::Float32, abi::DType::Float64} : dtypes;
  }
};

struct TypedVersion {
  compiler::TypedKernel kernel;
  /// The manifest's entry, with no entry points yet.
  abi::Specialisation description;
};

struct SpecialisedKernel {
  Launcher launcher;
  std::vector<TypedVersion> versions;
  bool took_default_dtypes = false;
  bool is_loop = false;
};

/// Errors go to `report`, and the result is then incomplete. It has no versions if the kernel is left out.
/// Throws UsageError for an unsuitable signature.
SpecialisedKernel specialise(FileEnvironment& environment, const KernelDefinition& kernel,
                             const TypeFlags& flags, Report& report);

}  // namespace pyker::aot
