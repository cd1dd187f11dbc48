// Listing and choosing devices, and waiting for them.
#include <fmt/core.h>

#include "capi/boundary.h"
#include "capi/handles.h"
#include "runtime/launch.h"

using namespace pyker;
using namespace pyker::capi;

// In the order of DeviceKind.
constexpr pyker_device_kind kKinds[] = {PYKER_DEVICE_GPU, PYKER_DEVICE_CPU, PYKER_DEVICE_ACCELERATOR,
                                        PYKER_DEVICE_HOST};

pyker_status pyker_device_count(size_t* count) {
  return guarded(__func__, [&] { required(count, "count") = runtime::devices().size(); });
}

pyker_status pyker_device_at(size_t index, const pyker_device** device) {
  return make_handle(__func__, device, [&] {
    const runtime::DeviceList& all = runtime::devices();
    if (index >= all.size())
      throw std::invalid_argument(
          fmt::format("there is no device {}: the last is {}", index, all.size() - 1));
    return handle_of(*all[index]);
  });
}

pyker_status pyker_device_find(const char* name, const pyker_device** device) {
  return make_handle(__func__, device, [&] {
    return handle_of(*(name != nullptr ? runtime::find_devices({name}) : runtime::default_devices()).front());
  });
}

pyker_status pyker_device_describe(const pyker_device* device, pyker_device_info* info) {
  return guarded(__func__, [&] {
    if (device == nullptr) refuse_null("device");
    const runtime::Device& known = device_of(device);
    write_struct(required(info, "info"), {.name = known.name.c_str(),
                                          .label = known.label.c_str(),
                                          .kind = kKinds[static_cast<int>(known.kind)],
                                          .has_float64 = known.has_float64,
                                          .compute_units = known.compute_units,
                                          .memory_bytes = known.memory_bytes});
  });
}

pyker_status pyker_synchronize() {
  return guarded(__func__, [] {
    runtime::refuse_forked_child();
    runtime::synchronize();
  });
}
