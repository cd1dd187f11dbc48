#include "support/stack.h"

#include <algorithm>
#include <cstdint>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <pthread.h>
#endif

namespace pyker {
namespace {

/// A stack grows down from `top`.
struct Stack {
  std::uintptr_t top = 0;
  std::size_t size = 0;
};

Stack own_stack() {
#if defined(_WIN32)
  MEMORY_BASIC_INFORMATION region{};
  if (VirtualQuery(&region, &region, sizeof region) == 0) return {};
  const std::uintptr_t top = reinterpret_cast<std::uintptr_t>(region.BaseAddress) + region.RegionSize;
  return {top, top - reinterpret_cast<std::uintptr_t>(region.AllocationBase)};
#elif defined(__APPLE__)
  return {reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self())),
          pthread_get_stacksize_np(pthread_self())};
#elif defined(__GLIBC__)
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(bottom) + size, size};
#else
  return {};
#endif
}

}  // namespace

bool has_stack_room(std::size_t bytes) {
  // A stack with no limit of its own would otherwise take all memory.
  constexpr std::size_t kLargest = std::size_t{256} << 20;
  constexpr std::size_t kLargestReserve = std::size_t{1} << 20;
  thread_local const Stack stack = own_stack();
  const std::uintptr_t used = stack.top - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  // A coroutine may have a stack elsewhere.
  if (used >= stack.size) return true;
  const std::size_t size = std::min(stack.size, kLargest);
  return used + bytes + std::min(size / 4, kLargestReserve) < size;
}

}  // namespace pyker
