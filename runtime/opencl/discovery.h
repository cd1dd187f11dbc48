// Asks the drivers which devices they have, and what those can do.
#pragma once

#include <string>
#include <vector>

#include "runtime/device.h"

namespace pyker::runtime::opencl {

/// Those that pyker can use, best first, with no label yet.
std::vector<Device*> discover_devices();

/// A new device that works in another library's cl_context, on its cl_device_id `id`.
const Device& adopt_context(void* context, void* id);

/// A line for each driver, and for each device that pyker cannot use, with the reason.
std::vector<std::string> describe_drivers();

}  // namespace pyker::runtime::opencl
