// The little that pyker uses of CUDA's driver, which is opened at first use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/errors.h"

namespace pyker::runtime::cuda {

using Address = unsigned long long;

/// Throws DeviceError, which says what to install, if the driver lacks it.
void* function_named(const char* name);
void check(int status, std::string_view function);

/// The arguments must have the very types of the function's parameters.
template <typename... Arguments>
int try_call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function_named(name))(arguments...);
}

template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
  check(try_call(name, arguments...), name);
}

/// Makes the primary context of a device current, which is the one that CuPy, PyTorch and JAX use.
class InContext {
 public:
  explicit InContext(int ordinal);
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
};

/// The number of the device that holds the memory.
int ordinal_of(Address address);

/// Waits for all the work of the device's primary context.
void synchronize(int ordinal);

/// Either address may be in the host's memory. It waits before and after.
void copy(int ordinal, Address target, Address source, std::size_t bytes);

}  // namespace pyker::runtime::cuda
