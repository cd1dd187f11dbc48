// Which names a loop takes from one iteration to the next, and which it leaves to the code after it.
#pragma once

#include <map>
#include <string>

#include "frontend/syntax/scopes.h"

namespace pyker::frontend {

/// Each with the first place that reads it.
using NameReads = std::map<std::string, SourceSpan>;

/// All that the block reads, apart from the names of the functions and comprehensions inside it.
NameReads names_read(const std::vector<syntax::Stmt>& block);

/// Those of `names` that the block may read before it assigns to them. It is taken that an inner loop runs at
/// least once, from its first iteration, and that tests which are written alike agree. Where that is false,
/// the kernel raises.
NameReads read_before_assigned(const std::vector<syntax::Stmt>& block, const NameSet& names);

struct LaterUse {
  /// Their values at the end of the loop may be read.
  NameSet read;
  /// Other functions can see them.
  NameSet shared;
};

/// What becomes of `names`, which `loop` assigns to, in the rest of `function`.
LaterUse later_use(const syntax::Stmt& function, const syntax::Stmt& loop, const NameSet& names);

/// The names that the function declares global or nonlocal.
NameSet declared_outside(const syntax::Stmt& function);

}  // namespace pyker::frontend
