// Races in a kernel that goes into a package, whose launches are not known yet.
#pragma once

#include "abi/manifest.h"
#include "compiler/typed_kernel.h"

namespace pyker::compiler {

/// The kernel with each update atomic that some launch could share. Throws frontend::CompileError if its
/// work-items race in small and large launches alike. `description` has the bound sizes, and gets its
/// `distinct_arrays`.
TypedKernel guard_against_races(const TypedKernel& kernel, abi::Specialisation& description);

}  // namespace pyker::compiler
