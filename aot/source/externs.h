// Reads a function with @pk.extern from its text.
#pragma once

#include "aot/source/file_environment.h"

namespace pyker::aot {

/// Throws CompileError.
frontend::Object read_extern(FileEnvironment& environment, const syntax::Stmt& definition,
                             ScopedExpr decorator);

}  // namespace pyker::aot
