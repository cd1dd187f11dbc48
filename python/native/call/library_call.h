#pragma once

#include <string>

#include "python/native/call/device_choice.h"
#include "runtime/profiling.h"

namespace pyker::python {

/// Accounts for NumPy's work in the native device's memory, which `work` does, as for a launch.
template <typename Work>
nb::object as_launch(const std::string& name, const runtime::Device& device, const Work& work) {
  const runtime::Stopwatch stopwatch;
  nb::object result = work();
  runtime::count(runtime::stats.launches);
  set_last_device(device);
  stopwatch.report(runtime::Activity::Kernel, name, device, 0);
  return result;
}

}  // namespace pyker::python
