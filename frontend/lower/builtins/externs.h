// Calls to the OpenCL C functions that `pk.extern` declares.
#pragma once

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

Value call_extern(Code& code, const Object& function, Arguments arguments);

}  // namespace pyker::frontend
