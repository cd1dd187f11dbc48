// NVIDIA's assembler fuses two 32-bit minimums or maximums into one instruction, and may drop the sign of an
// operand that is a bare negation. The driver's own algebra makes negations too, as of `i - (i + x)`. So
// every 32-bit operation that can change a sign has a zero added, which the driver cannot see to be one. So
// has `abs`, or the assembler moves it past a conversion to float, where the lowest integer comes out
// positive.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

void hide_negations(Module& module, bool is_plain);

}  // namespace pyker::ir
