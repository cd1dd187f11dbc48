#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Does in 32 bits the int64 arithmetic and the addressing that fit there, by proof or behind a guard.
/// The module must have no calls.
void narrow_indices(Module& module, Assumptions& assumptions);

}  // namespace pyker::ir
