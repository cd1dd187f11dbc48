// Runs a whole function from a package, with no Python and no compiler but the driver's.
#pragma once

#include <functional>
#include <optional>

#include "abi/packaged_program.h"
#include "runtime/launch/packaged_kernel.h"

namespace pyker::runtime {

/// A number, unless the array has a storage.
struct ProgramValue {
  abi::ArgumentType type;
  abi::Scalar number;
  Array array;
};

using KernelFinder = std::function<PackagedKernel&(const std::string& name)>;

/// Throws WrongType if it was not compiled for these.
const abi::ProgramSpecialisation& match(const abi::PackagedProgram& program,
                                        std::span<const abi::ArgumentType> types);

/// Gives what the function returns; nothing if its guards refuse the arguments, and nothing has run. Raises
/// its errors and those of its kernels, and throws abi::ManifestError for a step that does not suit a kernel.
std::optional<std::vector<ProgramValue>> run_program(const abi::ProgramSpecialisation& program,
                                                     std::span<const LaunchArgument> arguments,
                                                     const Device& device, const KernelFinder& find_kernel);

}  // namespace pyker::runtime
