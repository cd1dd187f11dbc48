// Compiled programs: built once for each device, kept in memory while they are used, and kept on disk.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include "runtime/backend.h"

namespace pyker::runtime {

/// Builds `source` unless it is in memory or on disk already; throws DeviceError if the driver refuses it.
/// `file` is where the user keeps the source; it is empty for one that pyker has just generated.
/// Once nobody holds a program's functions, a later build or wait frees it.
std::shared_ptr<const KernelFunction> load_kernel(const Device& device, std::string_view source,
                                                  const abi::EntryPoint& entry_point,
                                                  const std::string& file);

/// Writes to the disk cache the new programs of each idle device. This is put off until they have run,
/// because PoCL compiles for a work-group size at the first launch, and its binary holds only what it has
/// compiled by then. It then frees the programs that are no longer used.
void save_new_programs();

}  // namespace pyker::runtime
