// Passes that spare a plain entry point the statements that a person would not write.
#pragma once

#include "ir/module.h"

namespace pyker::codegen {

/// Inlines the prelude's functions that only choose or call another.
void inline_wrappers(ir::Module& module);

/// Folds the tests and checks whose outcome an earlier one has shown, as that an instance is not None.
void fold_known_tests(ir::Module& module);

/// Reads a variable in place of a temporary that only copies it, and drops a value that is replaced unread.
void drop_needless_copies(ir::Module& module);

/// Builds a private array where it is wanted, in place of building it apart and copying it.
void build_arrays_in_place(ir::Module& module);

/// One statement sets all the members of a struct, and a call's results go straight to the variables that
/// they were copied to. No pass that looks at assignments may follow.
void assign_whole_structs(ir::Module& module);

}  // namespace pyker::codegen
