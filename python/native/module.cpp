#include <fmt/core.h>

#include <sstream>

#include "cli/main.h"
#include "frontend/lower/builtins/library.h"
#include "python/native/bindings.h"
#include "python/native/call/message_log.h"
#include "python/native/compile/live_file.h"
#include "runtime/binary_cache.h"
#include "runtime/launch.h"
#include "runtime/opencl/discovery.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"
#include "support/system.h"

namespace pyker::python {
namespace {

std::string decode_source(const std::string& bytes) {
  try {
    const nb::object text =
        nb::module_::import_("importlib.util").attr("decode_source")(nb::bytes(bytes.data(), bytes.size()));
    return to_string(text);
  } catch (const nb::python_error& error) {
    std::string reason = to_string(nb::str(error.value()));
    if (error.matches(PyExc_UnicodeDecodeError)) {
      const nb::object ends =
          error.value().attr("object").attr("count")(nb::bytes("\n"), 0, error.value().attr("start"));
      reason += fmt::format(", on line {}", nb::cast<int>(ends) + 1);
    }
    throw std::invalid_argument(reason);
  }
}

nb::tuple run_command(const nb::list& arguments) {
  std::vector<std::string> words;
  for (const nb::handle argument : arguments) {
    const auto bytes = nb::cast<nb::bytes>(argument);
    words.emplace_back(bytes.c_str(), bytes.size());
  }
  std::ostringstream out;
  std::ostringstream err;
  const int status = cli::run(words, decode_source, out, err, load_live_file);
  return nb::make_tuple(status, to_str(out.view()), to_str(err.view()));
}

void bind_builtins(nb::module_& module) {
  using abi::Builtin;
  using Row = const Builtin&;
  nb::class_<Builtin>(module, "Builtin")
      .def_prop_ro("spelling", [](Row row) { return to_str(row.spelling); })
      .def_ro("arity", &Builtin::arity)
      .def_ro("ulps", &Builtin::ulps)
      .def_prop_ro("math_name", [](Row row) { return to_str(row.math_name); })
      .def_prop_ro("numpy_name", [](Row row) { return to_str(row.numpy_name); })
      .def_prop_ro("clrt_names", [](Row row) { return to_list(frontend::clrt_names(row)); })
      .def_prop_ro("is_predicate", [](Row row) { return row.result == abi::DType::Bool; })
      .def(
          "__call__",
          [](Row row, double x, double y, double z) {
            const auto evaluate = (row.approximates.empty() ? row : ir::builtin(row.approximates)).evaluate;
            if (evaluate == nullptr) throw nb::type_error("this built-in has no evaluator");
            return evaluate(x, y, z);
          },
          nb::arg("x"), nb::arg("y") = 0.0, nb::arg("z") = 0.0);
  nb::list rows;
  for (const Builtin& row : abi::builtins()) rows.append(nb::cast(&row, nb::rv_policy::reference));
  module.attr("builtins") = nb::tuple(rows);
}

nb::tuple counts() {
  const runtime::Stats& stats = runtime::stats;
  return nb::make_tuple(stats.launches.load(), stats.fallbacks.load(), stats.compiles.load(),
                        stats.bytes_to_device.load(), stats.bytes_to_host.load());
}

}  // namespace
}  // namespace pyker::python

NB_MODULE(_native, module) {
  using namespace pyker;
  // Devices and caches outlive the interpreter on purpose.
  nanobind::set_leak_warnings(false);
  python::embed_runtime();
  python::bind_builtins(module);
  python::bind_devices(module);
  python::bind_array(module);
  python::bind_expressions(module);
  python::bind_known_types(module);
  python::bind_libraries(module);
  python::bind_philox(module);
  python::bind_kernel(module);
  python::bind_jit(module);
  python::bind_log(module);
  python::bind_vectorize(module);
  python::bind_package(module);
  python::bind_region(module);
  python::bind_rewriting(module);
  python::bind_sharing(module);
  python::bind_user_programs(module);
  module.def("add_to_library", python::add_to_library);
  module.def("set_calibrating", [](bool value) { runtime::is_calibrating = value; });
  module.def("count_profiles", [](int change) { runtime::open_profiles += change; });
  module.def("load_measurement", [](const runtime::Device& device, const char* topic) {
    const std::string value = runtime::load_measurement(device, topic);
    return nanobind::bytes(value.data(), value.size());
  });
  module.def("store_measurement",
             [](const runtime::Device& device, const char* topic, const nanobind::bytes& value) {
               runtime::store_measurement(device, topic, {value.c_str(), value.size()});
             });
  module.def("cache_folder", [] { return python::to_str(runtime::cache_folder()); });
  module.def("describe_drivers", [] { return python::to_list(runtime::opencl::describe_drivers()); });
  module.attr("version") = PYKER_VERSION;
  module.def("run_command", python::run_command);
  module.def("counts", python::counts);
  module.def("synchronize", runtime::synchronize);
  module.def("is_forked_child", system::is_forked_child);
  module.def("shut_down", runtime::shut_down);
}
