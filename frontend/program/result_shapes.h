// The lengths of what the library gives, where they follow from the arguments.
#pragma once

#include "frontend/program/heap_arrays.h"
#include "frontend/program/host_calls.h"

namespace pyker::frontend {

/// Of the array that a call gives, if it succeeds. Empty if only the call can tell.
std::vector<Extent> shape_of_result(Code& code, const std::string& name, const Arguments& arguments);

}  // namespace pyker::frontend
