// A program's commonest uses of a list of numbers, with no call of Python.
#pragma once

#include "abi/host_program.h"
#include "python/native/bridge.h"

namespace pyker::python {

/// Makes a call that has a list's shortcut. `words` start with the list's handle, and take the result. Gives
/// false, and does nothing, for an item that is no usual number, and where Python would raise.
bool try_list_call(const abi::HostCall& call, PyObject* list, std::int64_t* words);

}  // namespace pyker::python
