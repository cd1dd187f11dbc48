#include "runtime/opencl/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "runtime/opencl/backend.h"
#include "support/system.h"

namespace pyker::runtime::opencl {
namespace {

constexpr std::string_view kPocl = "Portable Computing Language";

template <typename Id, typename Query, typename... Keys>
std::vector<Id> query_ids(Query query, Keys... keys) {
  cl_uint count = 0;
  if (query(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (query(keys..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

/// Khronos' loader cuts this variable short in place, so child processes would lose all drivers but one.
std::vector<cl_platform_id> find_platforms() {
  char* const variable = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = variable != nullptr ? variable : "";
  std::vector<cl_platform_id> platforms = query_ids<cl_platform_id>(cl().GetPlatformIDs);
  if (variable != nullptr && variable == std::getenv("OCL_ICD_FILENAMES")) std::ranges::copy(whole, variable);
  return platforms;
}

template <typename Value>
Value property(cl_device_id id, cl_device_info key) {
  return query_value<Value>(cl().GetDeviceInfo, id, key);
}

/// A simulator such as Oclgrind claims to be of every kind.
bool is_simulator(cl_device_id id) {
  constexpr cl_device_type kBoth = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
  return (property<cl_device_type>(id, CL_DEVICE_TYPE) & kBoth) == kBoth;
}

Quirks quirks_of(const Device& device, bool is_oclgrind) {
  const bool is_nvidia = device.vendor == abi::Driver::Nvidia;
  return {.truncates_offsets = is_nvidia,
#ifdef __linux__
          .needs_no_flush = is_nvidia,
#endif
          .fails_concurrent_builds = device.platform == kPocl,
          .may_miscompile_barriers = device.uses_cpu_cores,
          .may_copy_host_memory = device.vendor != abi::Driver::Pocl,
          .gains_nothing_from_pinning = is_oclgrind,
          .reports_overruns = is_oclgrind,
          .keeps_stale_shadow_memory = is_oclgrind,
          .overlooks_fills = is_oclgrind};
}

/// The private variable PYKER_PRETEND lets tests reach, on any device, the paths that other hardware takes.
void apply_overrides(Device& device) {
  const auto pretends = [setting = system::environment("PYKER_PRETEND")](std::string_view word) {
    return setting.find(word) != std::string::npos;
  };
  if (pretends("discrete")) device.shares_host_memory = false;
  if (pretends("gpu")) device.kind = DeviceKind::Gpu;
  if (pretends("small-groups")) device.max_group_shape.assign(3, device.max_group_size = 64);
  if (pretends("no-float64")) device.has_float64 = false;
  if (pretends("short-offsets")) device.quirks.truncates_offsets = true;
  if (pretends("slow-float64")) device.has_slow_float64 = true;
  if (pretends("no-exact-division")) device.has_exact_division = false;
}

// The parts of the compute capability.
constexpr cl_device_info kNvidiaMajor = 0x4000;
constexpr cl_device_info kNvidiaMinor = 0x4001;

/// OpenCL cannot be asked this. Among GPUs, only those made for data centres have fast doubles.
bool has_slow_float64(const Device& device) {
  if (device.kind != DeviceKind::Gpu) return false;
  const auto id = static_cast<cl_device_id>(device.handle);
  if (device.vendor == abi::Driver::Nvidia) {
    const auto major = property<cl_uint>(id, kNvidiaMajor);
    return major < 6 || major > 10 || property<cl_uint>(id, kNvidiaMinor) != 0;
  }
  constexpr std::string_view kFast[] = {"gfx906", "gfx908", "gfx90a", "gfx94", "gfx95", "GPU Max"};
  return std::ranges::none_of(
      kFast, [&](std::string_view part) { return device.name.find(part) != std::string::npos; });
}

int matrix_unit_rows(const Device& device) {
  if (device.vendor != abi::Driver::Nvidia || has_slow_float64(device)) return 0;
  const auto major = property<cl_uint>(static_cast<cl_device_id>(device.handle), kNvidiaMajor);
  return major >= 9 ? 16 : major == 8 ? 8 : 0;
}

bool has_watchdog(const Device& device) {
  const std::string setting = system::environment("PYKER_WATCHDOG");
  if (setting == "on" || setting == "off") return setting == "on";
  if (!setting.empty())
    throw std::invalid_argument(fmt::format("PYKER_WATCHDOG must be on or off, not '{}'", setting));
  constexpr cl_device_info kNvidiaTimeout = 0x4005;
  if (device.vendor == abi::Driver::Nvidia)
    return property<cl_bool>(static_cast<cl_device_id>(device.handle), kNvidiaTimeout) != 0;
  // Other drivers cannot be asked. A GPU that was not made for data centres may well drive a display.
  return has_slow_float64(device);
}

/// Empty if pyker can use it.
std::string why_unusable(cl_device_id id) {
  if (property<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0) return "it is not available";
  if (property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "it has no compiler";
  // The loader would call functions that such a driver lacks.
  const std::string version = query_text(cl().GetDeviceInfo, id, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) return "it lacks OpenCL 1.2";
  if (property<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == 0) return "it is big-endian";
  const bool has_longs =
      query_text(cl().GetDeviceInfo, id, CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" ||
      query_text(cl().GetDeviceInfo, id, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") != std::string::npos;
  return has_longs ? "" : "it has no 64-bit integers";
}

/// Among devices of one kind: real before simulated, and a card before a GPU built into the processor.
int rank_of(const Device* device) {
  const auto id = static_cast<cl_device_id>(device->handle);
  const bool integrated =
      device->kind == DeviceKind::Gpu && property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  return 2 * static_cast<int>(device->kind) + (is_simulator(id) || integrated ? 1 : 0);
}

Device describe_device(cl_device_id id) {
  const auto platform = property<cl_platform_id>(id, CL_DEVICE_PLATFORM);
  const auto text = [&](cl_device_info key) { return query_text(cl().GetDeviceInfo, id, key); };
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  Device device{.name = text(CL_DEVICE_NAME), .runs_compiled_code = true, .runs_opencl = true, .handle = id};
  device.kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::Cpu
                : (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::Gpu
                                                   : DeviceKind::Accelerator;
  device.uses_cpu_cores = device.kind == DeviceKind::Cpu;
  device.has_parallel_groups = !device.uses_cpu_cores;
  device.platform = query_text(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME);
  if (device.platform.starts_with("NVIDIA")) device.vendor = abi::Driver::Nvidia;
  if (device.platform == kPocl && device.uses_cpu_cores) device.vendor = abi::Driver::Pocl;
  device.driver = fmt::format("{}; {}; {}", query_text(cl().GetPlatformInfo, platform, CL_PLATFORM_VERSION),
                              text(CL_DEVICE_VERSION), text(CL_DRIVER_VERSION));
  device.compute_units = std::max<cl_uint>(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  device.memory_bytes = static_cast<std::int64_t>(property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE));
  device.max_buffer_bytes = static_cast<std::int64_t>(property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  device.max_group_size = static_cast<std::int64_t>(property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));

  std::vector<std::size_t> shape(std::max(property<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3U), 1);
  cl().GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, shape.size() * sizeof(std::size_t), shape.data(),
                     nullptr);
  device.max_group_shape.assign(shape.begin(), shape.begin() + 3);

  device.has_float64 = property<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  device.local_memory_bytes = static_cast<std::int64_t>(property<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE));
  device.max_parameter_bytes =
      static_cast<std::int64_t>(property<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE));
  device.has_64_bit_atomics =
      text(CL_DEVICE_EXTENSIONS).find("cl_khr_int64_base_atomics") != std::string::npos;
  device.has_slow_float64 = has_slow_float64(device);
  device.matrix_unit_rows = matrix_unit_rows(device);
  device.has_watchdog = has_watchdog(device);
  device.has_resident_groups = device.vendor == abi::Driver::Nvidia;
  // A simulator divides with the host's instructions, whatever it reports.
  device.has_exact_division =
      is_simulator(id) || (property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                           CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device.shares_host_memory =
      device.uses_cpu_cores && !is_simulator(id) && property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  device.quirks = quirks_of(device, is_simulator(id));
  apply_overrides(device);
  return device;
}

}  // namespace

std::vector<Device*> discover_devices() {
  std::vector<Device*> found;
  if (!load_opencl()) return found;
  for (cl_platform_id platform : find_platforms()) {
    for (cl_device_id id : query_ids<cl_device_id>(cl().GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (why_unusable(id).empty()) found.push_back(&OpenCLBackend::create_device(describe_device(id)));
    }
  }
  std::ranges::stable_sort(found, {}, rank_of);
  return found;
}

const Device& adopt_context(void* context, void* id) {
  static int adopted = 0;
  devices();  // One of those may be the model.
  const DeviceList known = registered_devices();
  const auto model = std::ranges::find(known, id, &Device::handle);
  const Device description = model != known.end() ? **model : describe_device(static_cast<cl_device_id>(id));
  // For good, so that no other context can get the handle.
  check(cl().RetainContext(static_cast<cl_context>(context)), "open " + description.name);
  Device& made = OpenCLBackend::create_device(description, static_cast<cl_context>(context));
  made.label = fmt::format("{}@{}", model != known.end() ? made.label : name_of(made.kind), ++adopted);
  return register_device(made);
}

std::vector<std::string> describe_drivers() {
  if (!load_opencl()) {
    return {system::opencl_function("clGetPlatformIDs") == nullptr ? "There is no OpenCL loader."
                                                                   : "The loader lacks OpenCL 1.2."};
  }
  const auto platforms = find_platforms();
  std::vector<std::string> lines{platforms.empty() ? "The loader is there, but it finds no driver."
                                                   : "The loader is there, and it finds:"};
  for (cl_platform_id platform : platforms) {
    const auto ids = query_ids<cl_device_id>(cl().GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    lines.push_back(fmt::format("  {} ({}), with {} device{}",
                                query_text(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME),
                                query_text(cl().GetPlatformInfo, platform, CL_PLATFORM_VERSION), ids.size(),
                                ids.size() == 1 ? "" : "s"));
    if (ids.empty() && lines.back().find(kPocl) != std::string::npos)
      lines.emplace_back("    PoCL needs a cache folder that it can write to: set POCL_CACHE_DIR");
    for (cl_device_id id : ids) {
      const std::string name = query_text(cl().GetDeviceInfo, id, CL_DEVICE_NAME);
      if (const std::string reason = why_unusable(id); !reason.empty()) {
        lines.push_back(fmt::format("    {} is left out: {}", name, reason));
      } else if ((property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0) {
        lines.push_back(fmt::format("    {} may take a float32 below 1.2e-38 for zero", name));
      }
    }
  }
  return lines;
}

}  // namespace pyker::runtime::opencl
