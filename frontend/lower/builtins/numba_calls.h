// The library, as a function with `@numba.njit` sees it.
#pragma once

#include <string>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

/// Refuses a call that is not known to give what Numba's does.
Value call_library_as_numba(Code& code, const std::string& name, const Arguments& arguments);

}  // namespace pyker::frontend
