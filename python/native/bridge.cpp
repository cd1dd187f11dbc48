#include "python/native/bridge.h"

#include <memory>

#include "frontend/lower/builtins/library.h"
#include "python/native/numpy_api.h"

namespace pyker::python {

namespace {

frontend::Object library_object(nb::handle dotted_name) {
  return {.kind = frontend::Object::Kind::Library, .name = to_string(dotted_name)};
}

// No guarded static: importing can release the GIL, and a thread that waits on the guard would hold it.
Bridge* instance = nullptr;

[[gnu::noinline]] Bridge& make_bridge() {
  const nb::object module = nb::module_::import_("pyker._bridge");
  import_numpy_api();
  const nb::object numpy = nb::module_::import_("numpy");
  auto made = std::make_unique<Bridge>(
      Bridge{module, module.attr("ndarray"), module.attr("GENERAL_METHODS"), numpy.attr("ndarray"),
             numpy.attr("generic"), numpy.attr("recarray"), module.attr("chosen_devices"),
             module.attr("configured_options"), module.attr("float_error_state"), module.attr("running")});
  for (const nb::handle entry : module.attr("library_objects")()) {
    made->library.emplace(nb::object(entry[0]).release().ptr(), library_object(entry[1]));
  }
  for (const abi::DType type : frontend::all_dtypes()) {
    made->library.emplace(numpy.attr("dtype")(to_str(abi::name_of(type))).release().ptr(),
                          frontend::Object{frontend::Object::Kind::DType, {type}});
  }
  if (instance == nullptr) instance = made.release();
  return *instance;
}

Bridge& the_bridge() { return instance != nullptr ? *instance : make_bridge(); }

}  // namespace

const Bridge& bridge() { return the_bridge(); }

void add_to_library(nb::handle object, const nb::str& dotted_name) {
  the_bridge().library.emplace(object.inc_ref().ptr(), library_object(dotted_name));
}

nb::object value_of(nb::handle context_variable) {
  PyObject* value = nullptr;
  if (PyContextVar_Get(context_variable.ptr(), nullptr, &value) != 0) throw nb::python_error();
  return nb::steal(value);
}

bool is_trapping() {
  const nb::object state = value_of(bridge().float_error_state);
  if (!state.is_valid()) return false;
  // The state is kept, so that no other can take its address.
  static auto& last = *new std::pair<nb::object, bool>;
  if (!state.is(last.first)) last = {state, nb::cast<bool>(bridge().module.attr("is_trapping")())};
  return last.second;
}

bool is_running_as_python() {
  if (!has_run_as_python) return false;
  static const nb::handle name = interned("item").release();
  return !bridge().running.attr(name).is_none();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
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
