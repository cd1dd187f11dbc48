// The form of a packaged kernel from which its plain entry point is printed.
#pragma once

#include <optional>

#include "compiler/typed_kernel.h"

namespace pyker::compiler {

/// `kernel` again, from a `module` that was lowered with Options::keeps_structure. Empty unless that can take
/// its place at every launch, and on every device. Throws frontend::CompileError.
std::optional<TypedKernel> structured_form(const TypedKernel& kernel, ir::Module module,
                                           abi::Specialisation description);

}  // namespace pyker::compiler
