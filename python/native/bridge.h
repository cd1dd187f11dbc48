// What the extension uses of the Python package. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <unordered_map>

#include "frontend/environment.h"
#include "runtime/array.h"

namespace pyker::python {

namespace nb = nanobind;

/// Never destroyed, since the interpreter may be gone by the time static objects are.
struct Bridge {
  /// pyker._bridge, whose functions do all that is not on the path of a warm call.
  nb::object module;
  nb::object array_class;
  /// By name, the methods of pk.ndarray for any case.
  nb::object general_methods;
  nb::object numpy_array;
  nb::object numpy_scalar;
  nb::object numpy_records;
  /// Context variables, set by `pk.use` and `pk.config`.
  nb::object chosen_devices;
  nb::object configured_options;
  /// NumPy's, which `errstate` and `seterr` set.
  nb::object float_error_state;
  /// Its `item` is the work-item that this thread is running as Python.
  nb::object running;
  /// Each module, function, type and dtype that the compiler knows.
  std::unordered_map<PyObject*, frontend::Object> library;
};

const Bridge& bridge();

/// Adds a name of a library that was imported later. The object is kept for good.
void add_to_library(nb::handle object, const nb::str& dotted_name);

/// Null if the context variable is not set.
nb::object value_of(nb::handle context_variable);

/// Whether NumPy is set to raise, to call or to log on a floating-point error.
bool is_trapping();
/// Whether this thread is in a kernel or a parallel loop that the host is running.
bool is_running_as_python();
/// Until some thread has been, that needs no look-up.
inline bool has_run_as_python = false;

/// Takes what a call of Python's C API has given, and throws its error for null.
nb::object checked(PyObject* result);
inline nb::object or_none(nb::object object) { return object.is_valid() ? std::move(object) : nb::none(); }

/// Bytes that are not UTF-8, as a driver's log may hold, are replaced.
nb::str to_str(std::string_view text);
std::string to_string(nb::handle text);
inline nb::object interned(const std::string& name) {
  return nb::steal(PyUnicode_InternFromString(name.c_str()));
}

/// Gives a storage to a pk.ndarray that has none yet: an immediate scalar, or a lazy selection.
void resolve_array(nb::handle array);
/// The array of an initialised pk.ndarray, with a storage. Casts and `classify` go through this.
inline runtime::Array& resolved(nb::handle array) {
  runtime::Array& own = *nb::inst_ptr<runtime::Array>(array);
  if (!own.storage) resolve_array(array);
  return own;
}

}  // namespace pyker::python

template <>
struct nanobind::detail::type_caster<pyker::runtime::Array> : type_caster_base<pyker::runtime::Array> {
  template <typename Flags>
  bool from_python(handle source, Flags flags, cleanup_list* cleanup) {
    if (!type_caster_base::from_python(source, flags, cleanup)) return false;
    if (!source.is_none() && inst_ready(source)) pyker::python::resolved(source);
    return true;
  }
};
