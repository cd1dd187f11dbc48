// In a loop that steps through an array by a stride that is no constant, NVIDIA's strength reduction computes
// each address from an earlier one. If the access is under a condition, it may add the earlier one's constant
// offset too: `m[k, c]` reads `m[k, c + 1]` under `if m[k, 1]`. So in a loop with branches, where an array is
// accessed more than once, what steps so is xor-ed with a zero, and is then no induction variable.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

void hide_strides(Module& module, bool is_plain);

}  // namespace pyker::ir
