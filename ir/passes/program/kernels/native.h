// A program for the native device: each outermost Parallel becomes a function that threads can share.
#pragma once

#include <functional>
#include <map>

#include "ir/module.h"
#include "ir/target.h"

namespace pyker::ir {

/// What became of a kernel once it was printed.
struct PrintedKernel {
  /// Equal kernels have one number.
  int number = 0;
  std::vector<abi::Parameter> parameters;
};

/// Takes a kernel whose loops are ordered, and whose checks have the program's error sites. Its one axis of
/// work-items is the work-groups of abi::SharedKernel.
using KernelPrinter = std::function<PrintedKernel(Module kernel)>;

/// Leaves the program no Parallel and no Allocate, and each Load with an address in place of its handle.
/// Gives what the runtime needs for each Share, by the call's number.
std::map<int, abi::SharedKernel> lower_for_native(Module& module, const Target& target,
                                                  const KernelPrinter& print);

}  // namespace pyker::ir
