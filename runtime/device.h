// The devices of this machine, and how they are named.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/driver.h"

namespace pyker::runtime {

/// From the most to the least preferred.
enum class DeviceKind : std::uint8_t { Gpu, Cpu, Accelerator, Host };

/// "gpu", "cpu", "accelerator" or "host".
std::string_view name_of(DeviceKind kind);

/// Devices last as long as the process, and are compared by address.
struct Device {
  std::string name;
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
  bool has_64_bit_atomics = true;
  /// NVIDIA's driver cuts a launch's offset to 32 bits, and says nothing.
  bool has_64_bit_offsets = true;
  /// Its driver starts a kernel when it is enqueued, so a flush would only take time.
  bool starts_unasked = false;
  /// Its driver resets it if one kernel runs for some seconds.
  bool has_watchdog = false;
  bool has_float64 = true;
  /// Its float64 arithmetic is many times slower than its float32.
  bool has_slow_float64 = false;
  /// It can round float32 division and square roots correctly.
  bool has_exact_division = true;
  /// Its kernels can use the process's own memory, with no copy.
  bool shares_host_memory = false;
  /// It claims to be of every kind, as Oclgrind does.
  bool is_simulator = false;

  /// Its position in `devices()`; -1 for the host. Sub-devices are numbered on from there.
  int index = -1;
  void* opencl_id = nullptr;
  /// Set if it works in another library's context.
  void* opencl_context = nullptr;

  bool is_host() const { return kind == DeviceKind::Host; }
};

using DeviceList = std::vector<const Device*>;

/// Needs no driver.
const Device& host_device();

/// Every device, best first, and the host last. The first call loads the drivers.
const DeviceList& devices();

bool has_opencl();

/// A device of its own, with its own memory and queue, on that many of `whole`'s compute units. The same
/// request gives the same one. Throws std::invalid_argument if the device cannot be divided so.
const Device& partition(const Device& whole, std::int64_t cores);

/// The device that works in `context`, a cl_context of any library, on its cl_device_id `id`.
const Device& device_in_context(void* context, void* id);

/// A sentence that says what to install when `has_opencl()` is false.
std::string_view installation_advice();

/// The devices that `names` select, in order. A name is a kind, a label or part of a device's name, or
/// several of those with commas between. Absent ones are skipped; if all are, throws std::invalid_argument.
DeviceList find_devices(const std::vector<std::string>& names);

/// What PYKER_DEVICE names, or else every GPU, every CPU device and the host.
const DeviceList& default_devices();

/// Whether PYKER_DEVICE is set.
bool default_devices_are_named();

}  // namespace pyker::runtime
