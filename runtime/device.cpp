#include "runtime/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <mutex>
#include <stdexcept>

#include "runtime/backend.h"
#include "runtime/errors.h"
#include "runtime/native/backend.h"
#include "runtime/opencl/discovery.h"
#include "support/system.h"
#include "support/words.h"

namespace pyker::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  DeviceList devices;
};

/// Never freed: other threads and exit handlers may use a device after static objects are destroyed.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

DeviceList discover() {
  DeviceList list;
  for (Device* device : opencl::discover_devices()) {
    device->label =
        fmt::format("{}:{}", name_of(device->kind), std::ranges::count(list, device->kind, &Device::kind));
    list.push_back(&register_device(*device));
  }
  if (const Device* cpu = native::device())
    list.insert(std::ranges::lower_bound(list, cpu->kind, {}, &Device::kind), cpu);
  list.push_back(&host_device());
  return list;
}

std::string normalised(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

const Device* registered_as(const std::string& label) {
  const DeviceList known = registered_devices();
  const auto found = std::ranges::find(known, label, &Device::label);
  return found != known.end() ? *found : nullptr;
}

/// The best device that one name fits, or null.
const Device* find_device(const std::string& name) {
  if (name == "host") return &host_device();
  if ((name == "native" || name == "cpu") && native::device() != nullptr) return native::device();
  if (name.starts_with("native/")) return registered_as(name);
  if (name.empty()) return nullptr;
  // "gpu" must not select a CPU device that has those letters in its name.
  const bool is_kind = name == "gpu" || name == "cpu" || name == "accelerator";
  for (const Device* device : devices()) {
    if (is_kind ? name == name_of(device->kind) : name == device->label) return device;
  }
  if (const Device* device = registered_as(name)) return device;
  for (const Device* device : devices()) {
    if (!is_kind && device != &host_device() && normalised(device->name).find(name) != std::string::npos)
      return device;
  }
  return nullptr;
}

[[noreturn]] void refuse_names(const std::vector<std::string>& names) {
  std::string present;
  for (const Device* device : devices()) {
    present +=
        device == &host_device() ? device->label : fmt::format("{} ({}), ", device->label, device->name);
  }
  throw std::invalid_argument(fmt::format("no device matches '{}'; this machine has {}{}{}", join(names, ","),
                                          present, has_opencl() ? "" : ". ",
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
  if (native::device() != nullptr) list.pop_back();  // The host.
  if (list.front()->kind != DeviceKind::Accelerator) {
    erase_if(list, [](const Device* device) { return device->kind == DeviceKind::Accelerator; });
  }
  return list;
}

}  // namespace

std::string_view name_of(DeviceKind kind) {
  constexpr std::string_view kNames[] = {"gpu", "cpu", "accelerator", "host"};
  return kNames[static_cast<int>(kind)];
}

const DeviceList& devices() {
  static const DeviceList& list = *new DeviceList(discover());
  return list;
}

bool has_opencl() { return std::ranges::any_of(devices(), &Device::runs_opencl); }

const Device* opencl_device_for(const Device& device) {
  if (!device.is_native()) return device.runs_opencl ? &device : nullptr;
  for (const Device* other : devices()) {
    if (!other->runs_opencl || other->kind != device.kind) continue;
    if (&device == native::device()) return other;
    refuse_forked_child();
    return &partition(*other, std::min(device.compute_units, other->compute_units));
  }
  return nullptr;
}

DeviceList registered_devices() {
  const std::lock_guard lock(registry().mutex);
  return registry().devices;
}

const Device& register_device(const Device& device) {
  const std::lock_guard lock(registry().mutex);
  return *registry().devices.emplace_back(&device);
}

void refuse_forked_child() {
  if (!system::is_forked_child()) return;
  throw DeviceError(
      "OpenCL cannot be used in a process that was forked after its parent had used it. Start workers with "
      "the 'spawn' method: multiprocessing.get_context('spawn')");
}

const Device& partition(const Device& whole, std::int64_t cores) {
  if (!whole.runs_compiled_code)
    throw std::invalid_argument("the host cannot be partitioned: use a CPU device");
  if (cores < 1 || cores > whole.compute_units) {
    throw std::invalid_argument(
        fmt::format("cores must be from 1 to {} on {}, not {}", whole.compute_units, whole.name, cores));
  }
  if (cores == whole.compute_units) return whole;
  const std::string label = fmt::format("{}/{}", whole.label, cores);
  if (const Device* known = registered_as(label)) return *known;
  Device* part = whole.backend->partition(cores);
  if (part == nullptr)
    throw std::invalid_argument(fmt::format("the driver of {} cannot partition it", whole.name));
  part->label = label;
  part->compute_units = cores;
  return register_device(*part);
}

std::string_view installation_advice() {
  return "Install your GPU's OpenCL driver, or PoCL to run OpenCL C on the CPU "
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

bool default_devices_are_named() {
  static const bool are_named = !system::environment("PYKER_DEVICE").empty();
  return are_named;
}

}  // namespace pyker::runtime
