#include "python/native/bridge.h"

#include <memory>

namespace pyker::python {

namespace {

Bridge& the_bridge() {
  // No guarded static: importing can release the GIL, and a thread that waits on the guard would hold it.
  static Bridge* instance = nullptr;
  if (instance != nullptr) return *instance;

  const nb::object module = nb::module_::import_("pyker._bridge");
  const nb::object numpy = nb::module_::import_("numpy");
  auto made = std::make_unique<Bridge>(Bridge{
      module, module.attr("ndarray"), numpy.attr("ndarray"), numpy.attr("generic"), numpy.attr("recarray"),
      module.attr("chosen_devices"), module.attr("configured_options"), module.attr("float_error_state")});
  for (const nb::handle entry : module.attr("library_objects")()) {
    made->library.emplace(nb::object(entry[0]).release().ptr(), to_string(entry[1]));
  }
  if (instance == nullptr) instance = made.release();
  return *instance;
}

}  // namespace

const Bridge& bridge() { return the_bridge(); }

void add_to_library(nb::handle object, const nb::str& dotted_name) {
  the_bridge().library.emplace(object.inc_ref().ptr(), to_string(dotted_name));
}

nb::object value_of(nb::handle context_variable) {
  PyObject* value = nullptr;
  if (PyContextVar_Get(context_variable.ptr(), nullptr, &value) != 0) throw nb::python_error();
  return nb::steal(value);
}

nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string to_string(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

}  // namespace pyker::python
