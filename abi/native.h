// How the native device calls a kernel that was compiled from LLVM IR.
#pragma once

#include <cstdint>

namespace pyker::abi {

/// What a running kernel knows of its thread.
struct NativeContext {
  /// Called when the fuel has run out. Gives more, or 0 to have the kernel return at once.
  std::int64_t (*poll)(NativeContext*) = nullptr;
  /// Roughly the loop iterations until the next poll. The kernel leaves here what it has not used.
  std::int64_t fuel = 0;
};

/// Runs the work-groups from `first` up to `end`, which are numbered with axis 0 fastest. `slots` has one
/// word for each of EntryPoint::parameters: a Value as Scalar::store writes it, and any other as an address.
/// A Local is memory that no other thread is using.
using NativeKernel = void (*)(const std::uint64_t* slots, NativeContext* context, std::int64_t first,
                              std::int64_t end);

inline constexpr const char* kNativeKernelName = "pyker_kernel";

}  // namespace pyker::abi
