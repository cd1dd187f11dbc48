// The devices of this machine, and how they are named.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/driver.h"
#include "support/small_vector.h"

namespace pyker::runtime {

class Backend;

/// From the most to the least preferred.
enum class DeviceKind : std::uint8_t { Gpu, Cpu, Accelerator, Host };

/// "gpu", "cpu", "accelerator" or "host".
std::string_view name_of(DeviceKind kind);

/// Where a driver needs special treatment. Its back end sets these, in one place.
struct Quirks {
  /// The driver cuts a launch's offset to 32 bits, and says nothing.
  bool truncates_offsets = false;
  /// The driver starts a kernel when that is enqueued, so a flush would only take time.
  bool needs_no_flush = false;
  /// The driver may fail a build, with no reason, while another process is building the same source.
  bool fails_concurrent_builds = false;
  bool may_miscompile_barriers = false;
  /// The driver may work on a copy of host memory that it is given, and write all of that back.
  bool may_copy_host_memory = false;
  bool gains_nothing_from_pinning = false;
  /// The driver reports an access past the end of an array, but only if nothing lies there.
  bool reports_overruns = false;
  /// The record of which bytes are initialised outlives a buffer, and keeps the length of the last upload.
  bool keeps_stale_shadow_memory = false;
  /// The driver goes on reporting filled bytes as uninitialised.
  bool overlooks_fills = false;
};

/// Devices last as long as the process, and are compared by address.
struct Device {
  std::string name;
  /// Only for naming and ranking. Code asks for the capability that it depends on.
  DeviceKind kind = DeviceKind::Host;
  /// The shortest name that selects it: "gpu:1", "host".
  std::string label;
  std::string platform;
  /// The versions of the platform, the device and the driver.
  std::string driver;
  abi::Driver vendor = abi::Driver::Unknown;
  std::int64_t compute_units = 1;
  std::int64_t memory_bytes = 0;
  std::int64_t max_buffer_bytes = 0;
  std::int64_t max_group_size = 1;
  std::vector<std::int64_t> max_group_shape{1, 1, 1};
  std::int64_t local_memory_bytes = 0;
  /// Of all a kernel's parameters together.
  std::int64_t max_parameter_bytes = 4096;

  /// Otherwise the embedder runs its work, as Python and with NumPy.
  bool runs_compiled_code = false;
  /// The device builds any OpenCL C, and has handles that other users of OpenCL can share.
  bool runs_opencl = false;
  /// Kernels take the processor's cores, and buffers the machine's main memory.
  bool uses_cpu_cores = false;
  /// The work-items of a group run side by side, so large groups and local memory are worth using.
  bool has_parallel_groups = false;
  /// A work-group on each compute unit is sure to run at once, and a kernel can make its stores visible to
  /// all.
  bool has_resident_groups = false;
  /// The process can read and write its buffers directly.
  bool has_addressable_buffers = false;
  /// The device can work on the process's own memory, with no copy.
  bool shares_host_memory = false;
  bool has_64_bit_atomics = true;
  /// The driver resets the device if one kernel runs for some seconds.
  bool has_watchdog = false;
  bool has_float64 = true;
  /// Float64 arithmetic is many times slower than float32.
  bool has_slow_float64 = false;
  /// The rows of the widest float64 product that PTX's `mma` takes, where that is fast. Otherwise 0.
  int matrix_unit_rows = 0;
  /// The device can round float32 division and square roots correctly.
  bool has_exact_division = true;
  Quirks quirks;

  /// `backend_of` gives it ready for use.
  Backend* backend = nullptr;
  /// What that knows the hardware by. It is the same in every context.
  void* handle = nullptr;

  /// Whether it is the native device, or a partition of that.
  bool is_native() const { return runs_compiled_code && !runs_opencl; }
};

using DeviceList = SmallVector<const Device*, 4>;

/// Needs no driver.
const Device& host_device();

/// Every device, best first, and the host last. The first call loads the drivers.
const DeviceList& devices();

bool has_opencl();

/// Where work that needs OpenCL goes: `device`, or for a native one the first OpenCL CPU device, on no more
/// cores. Null if there is none.
const Device* opencl_device_for(const Device& device);

/// Loads no driver. Has the devices found so far, but not the host, and then partitions and adopted ones.
DeviceList registered_devices();
const Device& register_device(const Device& device);

/// Throws a DeviceError in a forked child, where any call of an OpenCL driver could hang.
void refuse_forked_child();

/// A device of its own, with its own memory and queue, on that many of `whole`'s compute units. The same
/// request gives the same one. Throws std::invalid_argument if the device cannot be divided so.
const Device& partition(const Device& whole, std::int64_t cores);

/// A sentence that says what to install when `has_opencl()` is false.
std::string_view installation_advice();

/// The devices that `names` select, in order; "cpu" is the native one, if there is one. A name is a kind, a
/// label or part of a device's name, or several of those with commas between. Absent ones are skipped; if all
/// are, throws std::invalid_argument.
DeviceList find_devices(const std::vector<std::string>& names);

/// What PYKER_DEVICE names, or else every GPU and every CPU device. The host follows only where there is no
/// native device.
const DeviceList& default_devices();

/// Whether PYKER_DEVICE is set.
bool default_devices_are_named();

}  // namespace pyker::runtime
