// Where C meets C++: the lock, exceptions as statuses, and the checks that all functions share.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "pyker.h"

namespace pyker::capi {

/// A failure whose status is one that no exception of the runtime stands for.
class Failure : public std::runtime_error {
 public:
  Failure(pyker_status status, const std::string& message) : std::runtime_error(message), status(status) {}

  const pyker_status status;
};

/// Holds the embedder's lock.
class ApiScope {
 public:
  ApiScope();
  ~ApiScope();
  ApiScope(const ApiScope&) = delete;
  ApiScope& operator=(const ApiScope&) = delete;
};

/// Keeps the message of the exception that is being handled. That of a wrong argument names `function`.
pyker_status record_failure(const char* function) noexcept;

template <typename Work>
pyker_status guarded(const char* function, Work&& work) noexcept {
  try {
    const ApiScope scope;
    work();
    return PYKER_OK;
  } catch (...) {
    return record_failure(function);
  }
}

[[noreturn]] void refuse_null(std::string_view name);

template <typename T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

/// Sets `*handle` to what `make` gives, or to null. That is done last, since C may pass `f(a, &a)`.
template <typename Handle, typename Make>
pyker_status make_handle(const char* function, Handle** handle, Make&& make) noexcept {
  Handle* made = nullptr;
  const pyker_status status = guarded(function, [&] {
    required(handle, "the place for the result");
    made = make();
  });
  if (handle != nullptr) *handle = made;
  return status;
}

/// The size of a struct in the first version that had it, which is the least that a caller may give.
template <typename Struct>
extern const std::size_t kFirstSize;
template <>
inline constexpr std::size_t kFirstSize<pyker_device_info> = offsetof(pyker_device_info, memory_bytes) +
                                                             sizeof(std::int64_t);
template <>
inline constexpr std::size_t kFirstSize<pyker_descriptor> = offsetof(pyker_descriptor, opencl_queue) +
                                                            sizeof(void*);
template <>
inline constexpr std::size_t kFirstSize<pyker_launch_options> = offsetof(pyker_launch_options,
                                                                         global_work_offset) +
                                                                sizeof(pyker_work_size);

/// `theirs` begins with its size. A field that one side lacks counts as zero.
void read_struct(const void* theirs, void* ours, std::size_t our_size, std::size_t first_size);
void write_struct(void* theirs, const void* ours, std::size_t our_size, std::size_t first_size);

template <typename Struct>
Struct read_struct(const Struct& theirs) {
  Struct ours{};
  read_struct(&theirs, &ours, sizeof ours, kFirstSize<Struct>);
  return ours;
}

template <typename Struct>
void write_struct(Struct& theirs, const Struct& ours) {
  write_struct(&theirs, &ours, sizeof ours, kFirstSize<Struct>);
}

}  // namespace pyker::capi
