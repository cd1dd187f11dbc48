#include "runtime/opencl/api.h"

#include <fmt/core.h>

#include "runtime/errors.h"

namespace pyker::runtime::opencl {
namespace {

constexpr const char* kLostDevice =
    "\nnote: the driver may have reset the device. If so, its arrays are lost, and only a new process can "
    "use it"
    "\nnote: the usual causes are a kernel that runs for seconds on a GPU with a display, and a stray access "
    "by OpenCL C or under boundscheck=False";

OpenCL functions;

std::string name_of(cl_int status) {
#define PYKER_STATUS(name) \
  case name: return #name;
  switch (status) {
    PYKER_STATUS(CL_DEVICE_NOT_AVAILABLE)
    PYKER_STATUS(CL_COMPILER_NOT_AVAILABLE)
    PYKER_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    PYKER_STATUS(CL_OUT_OF_RESOURCES)
    PYKER_STATUS(CL_OUT_OF_HOST_MEMORY)
    PYKER_STATUS(CL_BUILD_PROGRAM_FAILURE)
    PYKER_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    PYKER_STATUS(CL_INVALID_VALUE)
    PYKER_STATUS(CL_INVALID_COMMAND_QUEUE)
    PYKER_STATUS(CL_INVALID_MEM_OBJECT)
    PYKER_STATUS(CL_INVALID_BUILD_OPTIONS)
    PYKER_STATUS(CL_INVALID_KERNEL_NAME)
    PYKER_STATUS(CL_INVALID_ARG_INDEX)
    PYKER_STATUS(CL_INVALID_ARG_VALUE)
    PYKER_STATUS(CL_INVALID_ARG_SIZE)
    PYKER_STATUS(CL_INVALID_KERNEL_ARGS)
    PYKER_STATUS(CL_INVALID_WORK_GROUP_SIZE)
    PYKER_STATUS(CL_INVALID_WORK_ITEM_SIZE)
    PYKER_STATUS(CL_INVALID_GLOBAL_OFFSET)
    PYKER_STATUS(CL_INVALID_BUFFER_SIZE)
    PYKER_STATUS(CL_INVALID_GLOBAL_WORK_SIZE)
    default: return fmt::format("error {}", status);
  }
#undef PYKER_STATUS
}

template <typename Function>
bool find(Function& function, const char* name) {
  function = reinterpret_cast<Function>(system::opencl_function(name));
  return function != nullptr;
}

}  // namespace

bool load_opencl() {
  static const bool loaded = [] {
    bool complete = true;
#define PYKER_FIND(name) complete = find(functions.name, "cl" #name) && complete;
    PYKER_OPENCL_FUNCTIONS(PYKER_FIND)
#undef PYKER_FIND
    return complete;
  }();
  return loaded;
}

const OpenCL& cl() { return functions; }

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_INVALID_BUFFER_SIZE;
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const std::string message = fmt::format("OpenCL could not {}: {}", action, name_of(status));
  if (is_out_of_memory(status)) throw OutOfMemory(message);
  constexpr cl_int kNvidiaFault = -9999;
  const bool may_be_lost = status == kNvidiaFault || status == CL_OUT_OF_RESOURCES ||
                           status == CL_INVALID_COMMAND_QUEUE || status == CL_DEVICE_NOT_AVAILABLE ||
                           status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  throw DeviceError(may_be_lost ? message + kLostDevice : message);
}

bool has_ended(cl_event event) {
  cl_int state = CL_QUEUED;
  check(cl().GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
        "wait for the device");
  if (is_out_of_memory(state)) check(state, "finish a command");
  if (state < 0) throw DeviceError("OpenCL could not finish a command: " + name_of(state) + kLostDevice);
  return state == CL_COMPLETE;
}

}  // namespace pyker::runtime::opencl
