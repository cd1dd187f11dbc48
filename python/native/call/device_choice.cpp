#include "python/native/call/device_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "python/native/bindings.h"
#include "runtime/embedder.h"
#include "runtime/fallback.h"
#include "support/system.h"

namespace pyker::python {
namespace {

using runtime::Device;
using runtime::DeviceList;
using Reason = DeviceChoice::Reason;

thread_local const Device* last_device = nullptr;

/// What a worker of a cluster was given, in place of PYKER_DEVICE and the default.
DeviceList& devices_of_process() {
  static DeviceList& devices = *new DeviceList;
  return devices;
}

/// A forked child cannot use OpenCL, and need not if the list has a native device.
DeviceList default_devices() {
  DeviceList devices = devices_of_process().empty() ? runtime::default_devices() : devices_of_process();
  if (!system::is_forked_child() || std::ranges::none_of(devices, &Device::is_native)) return devices;
  static bool has_warned = false;
  if (devices.front()->runs_opencl && !std::exchange(has_warned, true)) {
    runtime::warn_of_fallback(
        fmt::format("a forked process cannot use {}, so its work goes to the CPU. Start "
                    "workers with the 'spawn' method",
                    devices.front()->name));
  }
  erase_if(devices, [](const Device* device) { return device->runs_opencl; });
  return devices;
}

/// `named` is a device, a name, or a list of those.
DeviceList resolve(nb::handle named) {
  if (nb::isinstance<Device>(named)) return {nb::cast<const Device*>(named)};
  if (nb::isinstance<nb::str>(named)) return runtime::find_devices({to_string(named)});
  const auto refuse = [](nb::handle wrong) {
    return runtime::WrongType(fmt::format(
        "a device is named by one of pk.devices(), a string such as 'gpu', or a list of those, not by {}",
        to_string(nb::repr(wrong))));
  };
  if (!nb::isinstance<nb::list>(named) && !nb::isinstance<nb::tuple>(named)) {
    const nb::object adopted = bridge().module.attr("device_of_pyopencl")(named);
    if (adopted.is_none()) throw refuse(named);
    return resolve(adopted);
  }
  std::vector<std::string> names;
  for (const nb::handle one : named) {
    if (!nb::isinstance<Device>(one) && !nb::isinstance<nb::str>(one)) throw refuse(one);
    names.push_back(nb::isinstance<Device>(one) ? nb::cast<const Device&>(one).label : to_string(one));
  }
  return runtime::find_devices(names);
}

/// The best of the operands' homes; null if none is a device array.
const Device* device_of(std::span<const Value> operands) {
  const Device* best = nullptr;
  for (const Value& operand : operands) {
    if (operand.device_array == nullptr) continue;
    const Device& device = operand.device_array->storage->home();
    if (best == nullptr || device.kind < best->kind) best = &device;
  }
  return best;
}

/// An array that another library shares cannot move, so the work must come to it. A device of that name in
/// another context serves as well, and so does the OpenCL device that stands in for a native one.
std::optional<DeviceChoice> forced_by_sharing(std::span<const Value> operands,
                                              const std::optional<DeviceChoice>& named) {
  const Device* holder = nullptr;
  for (const Value& operand : operands) {
    if (operand.device_array == nullptr || !operand.device_array->storage->has_external_users()) continue;
    const Device& device = operand.device_array->storage->device();
    if (holder != nullptr && holder != &device) {
      throw std::invalid_argument(
          fmt::format("arrays that other libraries share on {} and on {} cannot meet: copy one",
                      holder->label, device.label));
    }
    holder = &device;
  }
  if (holder == nullptr) return std::nullopt;
  const auto names_holder = [&](const Device* device) {
    const Device* opencl = runtime::opencl_device_for(*device);
    return opencl != nullptr && opencl->handle == holder->handle;
  };
  if (named && std::ranges::none_of(named->devices, names_holder)) {
    throw std::invalid_argument(fmt::format(
        "an array that another library shares cannot leave {} for {}: use to_device, which copies",
        holder->label, named->devices.front()->label));
  }
  return DeviceChoice{{holder}, named ? named->reason : Reason::Operands};
}

/// Returns whether `device` was in the list.
bool move_to_front(DeviceList& devices, const Device* device) {
  const auto found = std::ranges::find(devices, device);
  if (found != devices.end()) std::rotate(devices.begin(), found, found + 1);
  return found != devices.end();
}

/// The last device's exception passes as it is, with its traceback.
nb::object on_first_able(nb::handle listed, const nb::str& work, const nb::callable& attempt) {
  const DeviceList devices = to_devices(listed);
  return runtime::on_first_able(devices, to_string(work), [&](const Device& device) {
    try {
      return attempt(to_python(device));
    } catch (const nb::python_error& error) {
      const bool is_obstacle =
          error.matches(PyExc_MemoryError) || error.matches(bridge().module.attr("DeviceUnableError"));
      if (!is_obstacle || &device == devices.back()) throw;
      throw runtime::DeviceUnable(to_string(nb::str(error.value())));
    }
  });
}

}  // namespace

nb::list to_list(const DeviceList& devices) {
  nb::list list;
  for (const Device* device : devices) list.append(to_python(*device));
  return list;
}

DeviceList to_devices(nb::handle list) {
  DeviceList devices;
  for (const nb::handle device : list) devices.push_back(nb::cast<const Device*>(device));
  return devices;
}

std::optional<DeviceChoice> named_devices(nb::handle keyword) {
  if (keyword.is_valid() && !keyword.is_none()) return DeviceChoice{resolve(keyword), Reason::Keyword};
  const nb::object used = value_of(bridge().chosen_devices);
  return used.is_valid() ? std::optional(DeviceChoice{to_devices(used), Reason::Use}) : std::nullopt;
}

DeviceChoice choose_devices(nb::handle keyword, std::span<const Value> operands) {
  std::optional<DeviceChoice> named = named_devices(keyword);
  if (std::optional<DeviceChoice> forced = forced_by_sharing(operands, named)) return std::move(*forced);
  if (named) return std::move(*named);
  const Device* holder = device_of(operands);
  if (holder == nullptr) {
    return {default_devices(), runtime::default_devices_are_named() || !devices_of_process().empty()
                                   ? Reason::Variable
                                   : Reason::Default};
  }
  DeviceChoice choice{{}, Reason::Operands};
  try {
    choice.devices = default_devices();
  } catch (const std::invalid_argument&) {
    choice.devices.clear();  // PYKER_DEVICE names nothing that is here, but the operands outrank it.
  }
  if (!move_to_front(choice.devices, holder)) choice.devices.insert(choice.devices.begin(), holder);
  return choice;
}

std::string_view explain(Reason reason) {
  switch (reason) {
    case Reason::Keyword: return "device= names it";
    case Reason::Use: return "pk.use names it";
    case Reason::Operands: return "the arrays are there";
    case Reason::Variable: return "PYKER_DEVICE names it";
    case Reason::Default: break;
  }
  return "it is the best on this machine";
}

void set_last_device(const Device& device) { last_device = &device; }

void record_use_of_host(const DeviceChoice& choice, const runtime::Extents& items) {
  constexpr double kManyItems = 10000;
  set_last_device(runtime::host_device());
  static bool has_warned = false;
  double count = 1;
  for (int axis = 0; axis < items.rank; ++axis) count *= static_cast<double>(items.values[axis]);
  // The devices after the first are where it would have run otherwise.
  const bool was_drawn = choice.reason == Reason::Operands && !choice.devices.front()->runs_compiled_code &&
                         choice.devices.size() > 1;
  if (!was_drawn || count < kManyItems || std::exchange(has_warned, true)) return;
  runtime::embedder().warn(runtime::Warning::Performance,
                           fmt::format("this runs as Python, very slowly, because its arrays are on the "
                                       "host. Name a device, as in pk.use('{}'), and they move there",
                                       choice.devices[1]->label));
}

nb::object to_python(const Device& device) { return nb::cast(&device, nb::rv_policy::reference); }

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "The native CPU device, an OpenCL device, or the host.")
      .def_prop_ro(
          "name", [](const Device& device) { return to_str(device.name); },
          "Its name, as its driver gives it.")
      .def_prop_ro(
          "kind", [](const Device& device) { return to_str(name_of(device.kind)); },
          "One of gpu, cpu, accelerator and host.")
      .def_ro("compute_units", &Device::compute_units, "Its cores or multiprocessors.")
      .def_ro("_max_group_size", &Device::max_group_size)
      .def_prop_ro("_label", [](const Device& device) { return to_str(device.label); })
      .def_ro("_local_memory_bytes", &Device::local_memory_bytes)
      .def_ro("_matrix_unit_rows", &Device::matrix_unit_rows)
      .def_ro("_runs_compiled_code", &Device::runs_compiled_code)
      .def_ro("_runs_opencl", &Device::runs_opencl)
      .def_prop_ro("_for_opencl",
                   [](const Device& device) {
                     const Device* found = runtime::opencl_device_for(device);
                     return found != nullptr ? to_python(*found) : nb::none();
                   })
      .def_ro("_uses_cpu_cores", &Device::uses_cpu_cores)
      .def_ro("_has_parallel_groups", &Device::has_parallel_groups)
      .def_ro("_has_addressable_buffers", &Device::has_addressable_buffers)
      .def_ro("_shares_host_memory", &Device::shares_host_memory)
      .def_prop_ro("_may_miscompile_barriers",
                   [](const Device& device) { return device.quirks.may_miscompile_barriers; })
      .def("__deepcopy__", [](const Device& device, nb::handle) { return to_python(device); })
      .def(
          "partition",
          [](const Device& whole, std::int64_t cores) {
            if (whole.runs_opencl) runtime::refuse_forked_child();
            return to_python(runtime::partition(whole, cores));
          },
          nb::arg("cores"), "A sub-device on that many of its compute units.")
      .def("_limit_memory",
           [](const Device& device, std::int64_t bytes) { return backend_of(device).limit_memory(bytes); })
      .def("__repr__", [](const Device& device) {
        return to_str(&device == &runtime::host_device()
                          ? "<device host>"
                          : fmt::format("<device {}: {}>", device.label, device.name));
      });
  module.def("devices", [] { return to_list(runtime::devices()); });
  module.def(
      "find_devices", [](nb::handle named) { return to_list(resolve(named)); }, nb::arg().none());
  module.def("set_devices_of_process",
             [](const nb::list& devices) { devices_of_process() = to_devices(devices); });
  module.def("on_first_able", on_first_able);
  module.def("warn_of_fallback", [](const nb::str& text) { runtime::warn_of_fallback(to_string(text)); });
  module.def("last_device", [] { return last_device != nullptr ? to_python(*last_device) : nb::none(); });
}

}  // namespace pyker::python
