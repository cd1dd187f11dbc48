// What pk.Program stands on.
#include "runtime/opencl/user_program.h"

#include "python/native/array/array.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/launch_keywords.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

using runtime::opencl::UserProgram;

runtime::WorkSizes read_sizes(const nb::tuple& work_sizes, const std::string& kernel) {
  runtime::WorkSizes sizes;
  for (std::size_t which = 0; which < kSizeNames.size(); ++which) {
    if (!work_sizes[which].is_none())
      extents_numbered(sizes, which) = read_extents(work_sizes[which], which, kernel);
  }
  return sizes;
}

/// Each argument is an array, a value's bytes, a size of local memory, or None.
void launch(const UserProgram& program, const nb::str& kernel, const nb::list& given,
            const nb::tuple& work_sizes) {
  const std::string name = to_string(kernel);
  const runtime::WorkSizes sizes = read_sizes(work_sizes, name);
  std::vector<runtime::opencl::UserArgument> arguments;
  for (const nb::handle each : given) {
    runtime::opencl::UserArgument& argument = arguments.emplace_back();
    if (nb::isinstance<nb::bytes>(each)) {
      const auto bytes = nb::borrow<nb::bytes>(each);
      argument.bytes.assign(bytes.c_str(), bytes.size());
    } else if (nb::isinstance<nb::int_>(each)) {
      argument.local_bytes = nb::cast<std::int64_t>(each);
    } else if (!each.is_none()) {
      argument.array = nb::cast<const runtime::Array*>(each);
    }
  }
  program.launch(name, arguments, sizes);
}

/// Launches one kernel on one device with no Python, if its arguments need neither a copy nor a refusal.
class PlainLauncher {
 public:
  /// Each parameter has the name of its element's type, or None for local memory, and its size.
  PlainLauncher(nb::object program, const runtime::Device& device, const nb::str& kernel,
                const nb::list& parameters)
      : owner_(std::move(program)),
        program_(nb::cast<const UserProgram&>(owner_)),
        device_(device),
        name_(to_string(kernel)) {
    for (const nb::handle each : parameters) {
      const runtime::opencl::UserParameter& declared =
          program_.kernels().at(name_).parameters.at(parameters_.size());
      parameters_.push_back({each[0].is_none() ? std::nullopt : std::optional(to_dtype(each[0])),
                             nb::cast<std::int64_t>(each[1]), declared.space == "private",
                             declared.is_const});
    }
  }

  /// Gives False, having done nothing, for any other call.
  bool launch(const nb::tuple& given, const nb::tuple& work_sizes, nb::handle named) const {
    if (given.size() != parameters_.size()) return false;
    const Values values = classify_all(given);
    SmallVector<runtime::opencl::UserArgument, 8> arguments(values.size());
    for (std::size_t place = 0; place < values.size(); ++place) {
      if (!convert(values[place], parameters_[place], arguments[place])) return false;
    }
    if (runtime::opencl_device_for(*choose_devices(named, values).devices.front()) != &device_) return false;
    try {
      program_.launch(name_, arguments, read_sizes(work_sizes, name_));
    } catch (const runtime::DeviceUnable&) {
      return false;
    }
    set_last_device(device_);
    return true;
  }

 private:
  struct Parameter {
    std::optional<abi::DType> element;
    std::int64_t bytes = 0;
    bool is_value = false;
    bool is_const = false;
  };

  static bool convert(const Value& value, const Parameter& parameter,
                      runtime::opencl::UserArgument& argument) {
    if (!parameter.element) {
      if (!value.object.type().is(nb::module_::import_("pyker").attr("LocalMemory"))) return false;
      argument.local_bytes = nb::cast<std::int64_t>(nb::int_(value.object.attr("nbytes")));
      return true;
    }
    const abi::DType element = *parameter.element;
    if (parameter.is_value) {
      const auto number = value.kind == Value::Kind::Number ? number_as(value, element) : std::nullopt;
      if (!number || element == abi::DType::Float16 || parameter.bytes != abi::size_of(element)) return false;
      argument.bytes.resize(parameter.bytes);
      number->real.store(argument.bytes.data());
      return true;
    }
    const runtime::Array* array = argument.array = value.device_array;
    if (array == nullptr || array->is_scalar || (array->is_read_only && !parameter.is_const)) return false;
    const abi::Layout& layout = array->layout;
    return layout.rank() > 0 && layout.shape.back() * abi::size_of(element) % parameter.bytes == 0 &&
           runtime::same_elements(layout, abi::Layout::contiguous(element, layout.shape)) &&
           !array->storage->lent_memory();
  }

  nb::object owner_;
  const UserProgram& program_;
  const runtime::Device& device_;
  std::string name_;
  std::vector<Parameter> parameters_;
};

/// By name: the name, type and address space of each parameter, and whether it is const.
nb::dict kernels_of(const UserProgram& program) {
  nb::dict kernels;
  for (const auto& [kernel, description] : program.kernels()) {
    nb::list parameters;
    for (const auto& [name, type, space, is_const] : description.parameters)
      parameters.append(nb::make_tuple(to_str(name), to_str(type), to_str(space), is_const));
    kernels[to_str(kernel)] = parameters;
  }
  return kernels;
}

}  // namespace

void bind_user_programs(nb::module_& module) {
  nb::class_<UserProgram>(module, "UserProgram")
      .def("__init__",
           [](UserProgram* self, const runtime::Device& device, const nb::bytes& source,
              const nb::bytes& options) { new (self) UserProgram(device, source.c_str(), options.c_str()); })
      .def_prop_ro("is_built", &UserProgram::is_built)
      .def_prop_ro("log", [](const UserProgram& program) { return to_str(program.log()); })
      .def("kernels", kernels_of)
      .def("launch", launch);
  nb::class_<PlainLauncher>(module, "PlainLauncher")
      .def(nb::init<nb::object, const runtime::Device&, const nb::str&, const nb::list&>())
      .def("launch", &PlainLauncher::launch, nb::arg(), nb::arg(), nb::arg().none());
  module.def("set_last_device", set_last_device);
}

}  // namespace pyker::python
