// Finds comments and docstrings, which the syntax tree leaves out or does not tell from other strings.
#pragma once

#include "support/comments.h"

namespace pyker::syntax {

/// The file has been parsed already.
Comments comments_in(const SourceFile& file);

}  // namespace pyker::syntax
