// What a package holds of one kernel for the native device. It shares the manifest's reader and writer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi/manifest.h"

namespace pyker::abi {

/// Covers the JSON, and all that the LLVM IR relies on: abi/native.h, and the functions that it declares.
inline constexpr int kNativeCodeVersion = 1;

struct NativeEntryPoint {
  EntryPoint entry_point;
  std::string llvm_ir;
};

/// The entry points of each of a kernel's specialisations. A launch takes the last that suits it.
using NativeCode = std::vector<std::vector<NativeEntryPoint>>;

std::string write_native_code(const NativeCode& code, const PackagedKernel& kernel);

/// Checks all but the LLVM IR, as `read_manifest` does. Throws ManifestError.
NativeCode read_native_code(std::string_view json, const PackagedKernel& kernel);

}  // namespace pyker::abi
