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

}  // namespace pyker::python
