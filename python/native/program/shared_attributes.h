// A whole function keeps an attribute that it assigns to by its holder, and sets it at the end.
#pragma once

#include "frontend/program/lower_program.h"
#include "python/native/reflect/live_environment.h"

namespace pyker::python {

/// Throws CompileError if it also reaches one in another way, as a class's through an instance.
void refuse_shared_attributes(const frontend::LoweredProgram& program, const LiveEnvironment& environment);

}  // namespace pyker::python
