// Asks the drivers which devices they have, and what those can do.
#pragma once

#include <string>
#include <vector>

#include "runtime/device.h"
#include "runtime/opencl/api.h"

namespace pyker::runtime {

Device describe_device(cl_device_id id);

/// Those that pyker can use, best first, with no label or index yet.
std::vector<Device> discover_devices();

/// A line for each driver, and for each device that pyker cannot use, with the reason.
std::vector<std::string> describe_drivers();

}  // namespace pyker::runtime
