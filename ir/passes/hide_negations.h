// NVIDIA's assembler fuses two 32-bit minimums or maximums into one instruction, and may drop the sign of an
// operand that is a bare negation. So what is, or may fold to, `0 - x` subtracts from a zero that the host
// passes.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

void hide_negations(Module& module);

}  // namespace pyker::ir
