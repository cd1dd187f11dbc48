// How a whole program calls a function of the library: inline where it can, and else as it runs.
#pragma once

#include <functional>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

/// Lowers a call as a kernel would. With `is_serial`, it may be as a work-item's own loops.
using InlineCall = std::function<Value(const Arguments&, bool is_serial)>;

Value call_library_in_program(Code& code, const std::string& name, Arguments arguments,
                              const InlineCall& call_inline);

/// Whether NumPy's arrays have a method of that name which a program can call.
bool is_array_method(const std::string& name);

Value launch_kernel(Code& code, const Value& kernel, Arguments arguments);

}  // namespace pyker::frontend
