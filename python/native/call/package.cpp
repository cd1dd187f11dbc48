#include <fmt/core.h>

#include "aot/package/native_files.h"
#include "python/native/bindings.h"
#include "python/native/bridge.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/foreign_arrays.h"
#include "python/native/call/launch_keywords.h"
#include "python/native/call/message_log.h"
#include "runtime/errors.h"
#include "runtime/launch/packaged_kernel.h"

namespace pyker::python {
namespace {

nb::object call(runtime::PackagedKernel& kernel, const nb::args& args, const nb::kwargs& kwargs) {
  LaunchKeywords keywords;
  for (const auto& [name, value] : kwargs) keywords.take(name, value, kernel.name());
  runtime::WorkSizes sizes;
  for (std::size_t which = 0; which < kSizeNames.size(); ++which) {
    const nb::handle given = keywords.sizes[which];
    if (given.is_valid()) extents_numbered(sizes, which) = read_extents(given, which, kernel.name());
  }

  Values values;
  std::vector<abi::ArgumentType> types;
  values.reserve(args.size());
  types.reserve(args.size());
  for (const nb::handle argument : args) {
    const Value& value = values.emplace_back(classify(nb::borrow(argument)));
    types.push_back(value.type);
    if (value.kind == Value::Kind::Number || value.kind == Value::Kind::Array) continue;
    const std::string name = fmt::format("#{}", values.size());
    if (value.kind == Value::Kind::Other) refuse_argument(kernel.name(), name, value);
    throw runtime::WrongType(
        fmt::format("{}() was compiled for real numbers and arrays, but the argument {} is of type {}",
                    kernel.name(), name, Py_TYPE(argument.ptr())->tp_name));
  }
  const DeviceChoice choice = choose_devices(keywords.device, values);
  const std::size_t specialisation = kernel.match(types);
  if (is_trapping() && kernel.description_of(specialisation).refuses_float_traps)
    bridge().module.attr("refuse_traps")();
  const abi::Signature& signature = kernel.signature_of(specialisation);
  values.resize(signature.arguments.size());  // The last may be the log.
  LaunchArguments passed(values);
  const runtime::Device* device = nullptr;
  const auto launch = [&] { device = &kernel.launch(specialisation, passed.all(), sizes, choice.devices); };
  nb::object returned = launch_with_log(signature, passed.all(), {}, std::cref(launch));
  set_last_device(*device);
  return returned;
}

std::string_view text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

runtime::SourceOnDisk read_file(const nb::callable& read, const std::string& name) {
  const nb::object file = read(to_str(name));
  return {to_string(file[0]), std::string(text_of(nb::cast<nb::bytes>(file[1])))};
}

/// Its path is empty if the file is missing.
runtime::SourceOnDisk read_if_present(const nb::callable& read, const std::string& name) {
  try {
    return name.empty() ? runtime::SourceOnDisk() : read_file(read, name);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_FileNotFoundError) || error.matches(PyExc_NotADirectoryError)) return {};
    throw;
  }
}

/// `read(file)` gives the path and the bytes of a file in the package's folder.
nb::dict load_kernels(const nb::bytes& manifest, const nb::callable& read) {
  nb::dict kernels;
  const aot::NativeFiles native_files(text_of(manifest));
  for (abi::PackagedKernel& kernel : abi::read_manifest(text_of(manifest)).kernels) {
    runtime::SourceOnDisk plain = read_file(read, kernel.file);
    runtime::SourceOnDisk tuned = read_if_present(read, kernel.tuned_file);
    const runtime::SourceOnDisk stored = read_if_present(read, aot::native_file_name(kernel.file));
    runtime::NativeFile native =
        native_files.open(kernel.file, plain.text,
                          stored.path.empty() ? std::nullopt : std::optional<std::string_view>(stored.text));
    const nb::str name = to_str(kernel.name);
    kernels[name] = nb::cast(
        new runtime::PackagedKernel(std::move(kernel), std::move(plain), std::move(tuned), std::move(native)),
        nb::rv_policy::take_ownership);
  }
  return kernels;
}

}  // namespace

void bind_package(nb::module_& module) {
  nb::class_<runtime::PackagedKernel>(module, "PackagedKernel")
      .def("__call__", accepting_foreign_arrays<runtime::PackagedKernel, call>)
      .def("__repr__", [](const runtime::PackagedKernel& kernel) {
        return to_str(fmt::format("<compiled kernel {}>", kernel.name()));
      });
  module.def("load_kernels", load_kernels);
}

}  // namespace pyker::python
