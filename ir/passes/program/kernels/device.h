// A program for an OpenCL device: all that touches an array goes into kernels, and the host only steers.
#pragma once

#include "ir/module.h"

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
/// `group_size` is a power of two: 1 for a device on which work-groups gain nothing.
DeviceProgram lower_for_device(Module& module, std::int64_t group_size);

}  // namespace pyker::ir
