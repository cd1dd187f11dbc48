// The syntax tree of a live function.
#pragma once

#include "frontend/environment.h"
#include "python/native/bridge.h"

namespace pyker::python {

/// Throws CompileError, at `use` if that has a file, if the function's source cannot be had.
frontend::FunctionSource source_of(nb::handle function, const SourceSpan& use, nb::handle file_name = {});

}  // namespace pyker::python
