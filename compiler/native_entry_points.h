// The variants of a packaged kernel for the native device.
#pragma once

#include <optional>
#include <vector>

#include "abi/native_code.h"
#include "compiler/typed_kernel.h"

namespace pyker::compiler {

/// A variant with no guards for each rank of launch, then one for the likeliest launch. Nothing if the kernel
/// has externs.
std::optional<abi::NativeCode> compile_natively(const std::vector<FileRequest>& requests);

}  // namespace pyker::compiler
