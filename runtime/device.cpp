#include "runtime/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "runtime/opencl/api.h"
#include "runtime/opencl/discovery.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

DeviceList discover() {
  // Never freed: other threads and exit handlers may use a device after static objects are destroyed.
  auto& found = *new std::vector<Device>(discover_devices());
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
  Device& made = *new Device(model != known.end() ? **model : describe_device(handle));
  made.label = fmt::format("{}@{}", model != known.end() ? made.label : name_of(made.kind),
                           std::ranges::count_if(known, &Device::opencl_context) + 1);
  made.index = static_cast<int>(known.size());
  made.opencl_context = context;
  return *sub_devices().emplace_back(&made);
}

std::string_view installation_advice() {
  return "Install your GPU's OpenCL driver, or PoCL to use the CPU "
         "(on Debian or Ubuntu: apt install ocl-icd-libopencl1 pocl-opencl-icd). If one is installed, `pyker "
         "doctor` tells what is wrong.";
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
