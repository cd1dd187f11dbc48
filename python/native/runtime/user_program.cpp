// What pk.Program stands on.
#include "runtime/opencl/user_program.h"

#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/launch_keywords.h"

namespace pyker::python {
namespace {

using runtime::opencl::UserProgram;

/// Each argument is an array, a value's bytes, a size of local memory, or None.
void launch(const UserProgram& program, const nb::str& kernel, const nb::list& given,
            const nb::tuple& work_sizes) {
  const std::string name = to_string(kernel);
  runtime::WorkSizes sizes;
  for (std::size_t which = 0; which < kSizeNames.size(); ++which) {
    if (!work_sizes[which].is_none())
      extents_numbered(sizes, which) = read_extents(work_sizes[which], which, name);
  }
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
  module.def("set_last_device", set_last_device);
}

}  // namespace pyker::python
