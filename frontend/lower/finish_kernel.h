// The checks that need the whole kernel: its size, and its barriers.
#pragma once

#include "frontend/lower/session.h"

namespace pyker::frontend {

/// Takes the module from a session whose kernel has been lowered. Throws all the errors that were found.
ir::Module finish_kernel(Session& session, const syntax::Stmt& definition);

}  // namespace pyker::frontend
