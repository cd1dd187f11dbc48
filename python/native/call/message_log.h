// What a call prints and returns, as Python's objects.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "python/native/reflect/trace.h"

namespace pyker::python {

nb::list to_list(const std::vector<std::string>& texts);

/// As runtime::launch_with_log. Prints the messages, and gives what was returned. `trace` has the classes
/// that the log names.
nb::object launch_with_log(const abi::Signature& signature, std::span<runtime::LaunchArgument> arguments,
                           const Trace& trace, const std::function<void()>& launch);

/// An instance of a dataclass or a named tuple, whose `__init__` and `__post_init__` a device has run
/// already.
nb::object make_instance(nb::handle type, const std::vector<std::string>& fields, const nb::list& values);

}  // namespace pyker::python
