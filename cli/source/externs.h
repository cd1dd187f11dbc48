// Reads a function with @pk.extern from its text.
#pragma once

#include "cli/source/file_environment.h"

namespace pyker::cli {

/// In the form of frontend/library/externs.h. Throws CompileError.
frontend::Object read_extern(FileEnvironment& environment, const syntax::Stmt& definition,
                             ScopedExpr decorator);

}  // namespace pyker::cli
