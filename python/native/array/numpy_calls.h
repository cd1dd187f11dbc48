// Lets NumPy work on arrays where they lie in the native device's memory.
#pragma once

#include <cstdint>
#include <string>

#include "python/native/bridge.h"

namespace pyker::python {

/// NumPy is done with this many elements before a function of several kernels has launched them.
inline constexpr std::int64_t kFewElements = 1 << 14;

/// A pk.ndarray of numbers: neither records nor a subclass.
inline bool is_device_array(nb::handle value) {
  return value.type().is(bridge().array_class) && nb::inst_ready(value);
}

/// The result of a function that only reads its arguments, with device arrays for NumPy's. Null unless the
/// arguments are plain, have at most `most_elements`, and are for a device whose memory NumPy may use; and if
/// the result is a view of one.
nb::object read_by_numpy(const std::string& name, nb::handle function, const nb::tuple& args,
                         nb::handle keywords, std::int64_t most_elements);

/// `array[key] = value`, on the same terms, for few elements. Tells whether it was done.
bool set_item_by_numpy(nb::handle array, nb::handle key, nb::handle value);

}  // namespace pyker::python
