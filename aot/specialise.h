// Takes a kernel through the frontend, once for each combination of argument types.
#pragma once

#include <functional>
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
  /// As in compiler::FileRequest.
  std::optional<compiler::TypedKernel> structured;
};

struct SpecialisedKernel {
  Launcher launcher;
  std::vector<TypedVersion> versions;
  bool took_default_dtypes = false;
  bool is_loop = false;
  /// Live objects would do no better.
  bool is_beyond_limits = false;
};

/// What the frontend is given for one combination of types.
struct Call {
  std::shared_ptr<frontend::Environment> environment;
  std::vector<frontend::Object> arguments;
  /// The Arguments that follow those of the parameters.
  std::vector<frontend::Object> tables;
};

using CallMaker = std::function<Call(const Types&)>;

/// Errors go to `report`, and the result is then incomplete. Throws UsageError for an unsuitable signature.
SpecialisedKernel specialise(const KernelDefinition& kernel, const TypeChooser& chooser,
                             const CallMaker& make_call, const TypeFlags& flags, Report& report);

/// The same, from the file's text alone.
SpecialisedKernel specialise(FileEnvironment& environment, const KernelDefinition& kernel,
                             const TypeFlags& flags, Report& report);

/// A manifest knows arguments by their names.
void make_names_distinct(std::vector<abi::Argument>& arguments);

}  // namespace pyker::aot
