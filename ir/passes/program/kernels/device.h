// A program for an OpenCL device: all that touches an array goes into kernels, and the host only steers.
#pragma once

#include "ir/module.h"
#include "ir/passes/program/kernels/device_traits.h"

namespace pyker::ir {

struct DeviceKernel {
  Module module;
  /// Of its launch.
  int rank = 1;
  bool has_checks = false;
};

struct DeviceProgram {
  /// By the index of a Launch.
  std::vector<DeviceKernel> kernels;
  /// The length of the vector in which numbers stay on the device.
  int words = 0;
};

/// Leaves the program no Parallel, no Load and no Allocate. Needs the form that `number_values` leaves.
DeviceProgram lower_for_device(Module& module, const DeviceTraits& device);

}  // namespace pyker::ir
