#include "runtime/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "runtime/opencl.h"
#include "runtime/system.h"

namespace pyker::runtime {
namespace {

template <typename Id, typename Query, typename... Keys>
std::vector<Id> query_ids(Query query, Keys... keys) {
  cl_uint count = 0;
  if (query(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (query(keys..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

template <typename Value>
Value property(cl_device_id id, cl_device_info key) {
  return query_value<Value>(cl().GetDeviceInfo, id, key);
}

/// The private variable PYKER_PRETEND lets tests reach, on any device, the paths that other hardware takes.
void apply_pretence(Device& device) {
  const std::string pretence = system::environment("PYKER_PRETEND");
  if (pretence.find("discrete") != std::string::npos) device.shares_host_memory = false;
  if (pretence.find("no-float64") != std::string::npos) device.has_float64 = false;
  if (pretence.find("short-offsets") != std::string::npos) device.has_64_bit_offsets = false;
  if (pretence.find("slow-float64") != std::string::npos) device.has_slow_float64 = true;
  if (pretence.find("no-exact-division") != std::string::npos) device.has_exact_division = false;
}

/// OpenCL cannot be asked this. Among GPUs, only those made for data centres have fast doubles.
bool has_slow_float64(const Device& device) {
  if (device.kind != DeviceKind::Gpu) return false;
  constexpr cl_device_info kNvidiaMajor = 0x4000;
  constexpr cl_device_info kNvidiaMinor = 0x4001;
  const auto id = static_cast<cl_device_id>(device.opencl_id);
  if (device.platform.starts_with("NVIDIA")) {
    const auto major = property<cl_uint>(id, kNvidiaMajor);
    return major < 6 || major > 10 || property<cl_uint>(id, kNvidiaMinor) != 0;
  }
  constexpr std::string_view kFast[] = {"gfx906", "gfx908", "gfx90a", "gfx94", "gfx95", "GPU Max"};
  return std::ranges::none_of(
      kFast, [&](std::string_view part) { return device.name.find(part) != std::string::npos; });
}

Device describe(cl_platform_id platform, cl_device_id id) {
  const auto text = [&](cl_device_info key) { return query_text(cl().GetDeviceInfo, id, key); };
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  Device device;
  device.opencl_id = id;
  device.name = text(CL_DEVICE_NAME);
  device.is_simulator = (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) != 0;
  device.kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::Cpu
                : (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::Gpu
                                                   : DeviceKind::Accelerator;
  device.platform = query_text(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME);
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
  device.has_64_bit_atomics =
      text(CL_DEVICE_EXTENSIONS).find("cl_khr_int64_base_atomics") != std::string::npos;
  device.has_64_bit_offsets = !device.platform.starts_with("NVIDIA");
#ifdef __linux__
  device.starts_unasked = device.platform.starts_with("NVIDIA");
#endif
  device.has_slow_float64 = has_slow_float64(device);
  // A simulator divides with the host's instructions, whatever it reports.
  device.has_exact_division =
      device.is_simulator || (property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device.shares_host_memory = device.kind == DeviceKind::Cpu && !device.is_simulator &&
                              property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  apply_pretence(device);
  return device;
}

/// Among devices of one kind: real before simulated, and a card before a GPU built into the processor.
int rank_of(const Device& device) {
  const bool integrated =
      device.kind == DeviceKind::Gpu &&
      property<cl_bool>(static_cast<cl_device_id>(device.opencl_id), CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  return 2 * static_cast<int>(device.kind) + (device.is_simulator || integrated ? 1 : 0);
}

DeviceList discover() {
  // Never freed: other threads and exit handlers may use a device after static objects are destroyed.
  auto& found = *new std::vector<Device>;
  if (load_opencl()) {
    for (cl_platform_id platform : query_ids<cl_platform_id>(cl().GetPlatformIDs)) {
      for (cl_device_id id : query_ids<cl_device_id>(cl().GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
        if (property<cl_bool>(id, CL_DEVICE_AVAILABLE) &&
            property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE)) {
          found.push_back(describe(platform, id));
        }
      }
    }
  }
  std::ranges::stable_sort(found, {}, rank_of);
  DeviceList list;
  for (Device& device : found) {
    device.index = static_cast<int>(list.size());
    device.label =
        fmt::format("{}:{}", name_of(device.kind), std::ranges::count(list, device.kind, &Device::kind));
    list.push_back(&device);
  }
  list.push_back(&host_device());
  return list;
}

/// Guarded by the embedder's lock.
DeviceList& sub_devices() {
  static DeviceList& list = *new DeviceList;
  return list;
}

std::string normalised(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

/// The best device that one name fits, or null.
const Device* find_device(const std::string& name) {
  if (name == "host") return &host_device();
  if (name.empty()) return nullptr;
  // "gpu" must not select a CPU device that has those letters in its name.
  const bool is_kind = name == "gpu" || name == "cpu" || name == "accelerator";
  for (const Device* device : devices()) {
    if (is_kind ? name == name_of(device->kind) : name == device->label) return device;
  }
  if (const auto part = std::ranges::find(sub_devices(), name, &Device::label); part != sub_devices().end())
    return *part;
  for (const Device* device : devices()) {
    if (!is_kind && !device->is_host() && normalised(device->name).find(name) != std::string::npos) {
      return device;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_names(const std::vector<std::string>& names) {
  std::string wanted;
  for (const std::string& name : names) wanted += (wanted.empty() ? "" : ",") + name;
  std::string present;
  for (const Device* device : devices()) {
    present += device->is_host() ? device->label : fmt::format("{} ({}), ", device->label, device->name);
  }
  throw std::invalid_argument(fmt::format("no device matches '{}'; this machine has {}{}{}", wanted, present,
                                          has_opencl() ? "" : ". ",
                                          has_opencl() ? "" : installation_advice()));
}

DeviceList choose_default_devices() {
  if (default_devices_are_named()) {
    try {
      return find_devices({system::environment("PYKER_DEVICE")});
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("PYKER_DEVICE: {}", error.what()));
    }
  }
  DeviceList list = devices();
  if (list.front()->kind != DeviceKind::Accelerator) {
    std::erase_if(list, [](const Device* device) { return device->kind == DeviceKind::Accelerator; });
  }
  return list;
}

}  // namespace

std::string_view name_of(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::Gpu: return "gpu";
    case DeviceKind::Cpu: return "cpu";
    case DeviceKind::Accelerator: return "accelerator";
    case DeviceKind::Host: break;
  }
  return "host";
}

const Device& host_device() {
  static const Device& host = *new Device{.name = "host", .label = "host", .platform = "Python"};
  return host;
}

const DeviceList& devices() {
  static const DeviceList& list = *new DeviceList(discover());
  return list;
}

bool has_opencl() { return devices().size() > 1; }

const Device& partition(const Device& whole, std::int64_t cores) {
  if (whole.is_host())
    throw std::invalid_argument("the host cannot be partitioned: use an OpenCL CPU device");
  if (cores < 1 || cores > whole.compute_units) {
    throw std::invalid_argument(
        fmt::format("cores must be from 1 to {} on {}, not {}", whole.compute_units, whole.name, cores));
  }
  if (cores == whole.compute_units) return whole;
  const std::string label = fmt::format("{}/{}", whole.label, cores);
  if (const Device* known = find_device(label)) return *known;
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, cores,
                                                 CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id id = nullptr;
  if (cl().CreateSubDevices(static_cast<cl_device_id>(whole.opencl_id), counts, 1, &id, nullptr) !=
      CL_SUCCESS)
    throw std::invalid_argument(fmt::format("the driver of {} cannot partition it", whole.name));
  Device& part = *new Device(whole);
  part.label = label;
  part.compute_units = cores;
  part.index = static_cast<int>(devices().size() + sub_devices().size());
  part.opencl_id = id;
  part.opencl_context = nullptr;
  return *sub_devices().emplace_back(&part);
}

const Device& device_in_context(void* context, void* id) {
  const auto is_on_it = [&](const Device* device) { return device->opencl_id == id; };
  DeviceList known = devices();
  known.insert(known.end(), sub_devices().begin(), sub_devices().end());
  for (const Device* device : known) {
    if (is_on_it(device) && device->opencl_context == context) return *device;
  }
  const auto handle = static_cast<cl_device_id>(id);
  const auto model = std::ranges::find_if(known, is_on_it);
  Device& made = *new Device(model != known.end()
                                 ? **model
                                 : describe(property<cl_platform_id>(handle, CL_DEVICE_PLATFORM), handle));
  made.label = fmt::format("{}@{}", model != known.end() ? made.label : name_of(made.kind),
                           std::ranges::count_if(known, &Device::opencl_context) + 1);
  made.index = static_cast<int>(known.size());
  made.opencl_context = context;
  return *sub_devices().emplace_back(&made);
}

std::string_view installation_advice() {
  return "Install your GPU's OpenCL driver, or PoCL to use the CPU "
         "(on Debian or Ubuntu: apt install ocl-icd-libopencl1 pocl-opencl-icd).";
}

DeviceList find_devices(const std::vector<std::string>& names) {
  DeviceList list;
  const auto add = [&](const Device* device) {
    if (device != nullptr && std::ranges::count(list, device) == 0) list.push_back(device);
    return device != nullptr;
  };
  for (const std::string& name : names) {
    // A device's own name may hold commas.
    if (add(find_device(normalised(name)))) continue;
    for (std::size_t begin = 0; begin < name.size();) {
      const std::size_t end = std::min(name.find(',', begin), name.size());
      add(find_device(normalised(name.substr(begin, end - begin))));
      begin = end + 1;
    }
  }
  if (list.empty()) refuse_names(names);
  return list;
}

const DeviceList& default_devices() {
  static const DeviceList& list = *new DeviceList(choose_default_devices());
  return list;
}

bool default_devices_are_named() { return !system::environment("PYKER_DEVICE").empty(); }

}  // namespace pyker::runtime
