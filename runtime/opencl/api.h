// The OpenCL API, found at first use so that pyker loads and compiles on a machine without it.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/system.h"

namespace pyker::runtime::opencl {

// clang-format off
#define PYKER_OPENCL_FUNCTIONS(X) \
  X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) \
  X(CreateProgramWithBinary) X(CreateProgramWithSource) X(CreateSubDevices) X(EnqueueCopyBuffer) \
  X(EnqueueCopyBufferRect) X(EnqueueFillBuffer) X(EnqueueMapBuffer) X(EnqueueMarkerWithWaitList) \
  X(EnqueueMigrateMemObjects) X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueUnmapMemObject) \
  X(EnqueueWriteBuffer) X(Finish) X(Flush) X(GetCommandQueueInfo) X(GetContextInfo) X(GetDeviceIDs) \
  X(GetDeviceInfo) X(GetEventInfo) X(GetEventProfilingInfo) X(GetKernelArgInfo) X(GetKernelInfo) \
  X(GetKernelWorkGroupInfo) X(GetMemObjectInfo) X(GetPlatformIDs) X(GetPlatformInfo) X(GetProgramBuildInfo) \
  X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext) X(ReleaseEvent) X(ReleaseKernel) \
  X(ReleaseMemObject) X(ReleaseProgram) X(RetainCommandQueue) X(RetainContext) X(RetainEvent) \
  X(RetainMemObject) X(SetEventCallback) X(SetKernelArg) X(SetMemObjectDestructorCallback) X(WaitForEvents)
// clang-format on

struct OpenCL {
#define PYKER_DECLARE(name) decltype(&::cl##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  PYKER_OPENCL_FUNCTIONS(PYKER_DECLARE)
#undef PYKER_DECLARE
};

/// Whether there is a loader with all of OpenCL 1.2.
bool load_opencl();

/// Only after `load_opencl` has succeeded.
const OpenCL& cl();

bool is_out_of_memory(cl_int status);

/// Unless `status` is CL_SUCCESS, throws a DeviceError that says "OpenCL could not `action`".
void check(cl_int status, std::string_view action);

/// Throws if the command has failed. Only a wait makes what it wrote visible to the host.
bool has_ended(cl_event event);

inline std::atomic<std::uint64_t> buffers_released{0};

/// Does nothing in a forked child.
struct Release {
  template <typename Object>
  void operator()(Object* object) const {
    if (!system::is_forked_child()) release(object);
  }

 private:
  static void release(cl_command_queue queue) { cl().ReleaseCommandQueue(queue); }
  static void release(cl_context context) { cl().ReleaseContext(context); }
  static void release(cl_event event) { cl().ReleaseEvent(event); }
  static void release(cl_kernel kernel) { cl().ReleaseKernel(kernel); }
  static void release(cl_program program) { cl().ReleaseProgram(program); }
  static void release(cl_mem memory) {
    ++buffers_released;
    cl().ReleaseMemObject(memory);
  }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;
using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

/// The answer of a clGet...Info function that gives text; empty if it fails.
template <typename Query, typename... Keys>
std::string query_text(Query query, Keys... keys) {
  std::size_t size = 0;
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  if (query(keys..., size, text.data(), nullptr) != CL_SUCCESS) return "";
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

/// The answer of a clGet...Info function that gives one value; zero if it fails.
template <typename Value, typename Query, typename... Keys>
Value query_value(Query query, Keys... keys) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  return query(keys..., sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

}  // namespace pyker::runtime::opencl
