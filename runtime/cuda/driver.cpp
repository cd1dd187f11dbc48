#include "runtime/cuda/driver.h"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "runtime/embedder.h"
#include "support/system.h"

namespace pyker::runtime::cuda {
namespace {

/// The context is retained for good, since one takes long to make.
void* primary_context(int ordinal) {
  static std::mutex& mutex = *new std::mutex;
  static auto& contexts = *new std::map<int, void*>;
  const std::lock_guard lock(mutex);
  void*& context = contexts[ordinal];
  if (context == nullptr) {
    int device = 0;
    call("cuInit", 0U);
    call("cuDeviceGet", &device, ordinal);
    call("cuDevicePrimaryCtxRetain", &context, device);
  }
  return context;
}

}  // namespace

void* function_named(const char* name) {
  void* function = system::library_function({"libcuda.so.1", "nvcuda.dll"}, name);
  if (function == nullptr)
    throw DeviceError(
        "sharing arrays with CUDA needs libcuda.so.1 or nvcuda.dll: install NVIDIA's driver, version 510 or "
        "later");
  return function;
}

void check(int status, std::string_view function) {
  constexpr int kOutOfMemory = 2;
  if (status == 0) return;
  const char* name = nullptr;
  try_call("cuGetErrorName", status, &name);
  const std::string message =
      fmt::format("CUDA's {} failed: {}", function, name != nullptr ? name : "no reason given");
  if (status == kOutOfMemory) throw OutOfMemory(message);
  throw DeviceError(message);
}

InContext::InContext(int ordinal) { call("cuCtxPushCurrent_v2", primary_context(ordinal)); }

InContext::~InContext() {
  void* left = nullptr;
  try_call("cuCtxPopCurrent_v2", &left);
}

int ordinal_of(Address address) {
  constexpr int kDeviceOrdinal = 9;
  int ordinal = 0;
  call("cuPointerGetAttribute", static_cast<void*>(&ordinal), kDeviceOrdinal, address);
  return ordinal;
}

void synchronize(int ordinal) {
  const BlockingSection section;
  const InContext context(ordinal);
  call("cuCtxSynchronize");
}

void copy(int ordinal, Address target, Address source, std::size_t bytes) {
  const BlockingSection section;
  const InContext context(ordinal);
  call("cuCtxSynchronize");
  call("cuMemcpy", target, source, bytes);
  call("cuCtxSynchronize");
}

}  // namespace pyker::runtime::cuda
