// The passes that put what a processor does in the place of Python's rules, for every emitter alike.
#pragma once

#include <functional>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/builder.h"

namespace pyker::ir {

/// Few devices compute in float16. As NumPy does, this computes in float32 and rounds after each operation.
/// Afterwards only global buffers have that type.
void lower_halves(Module& module);

/// Leaves no unbounded node. Each one is proven to fit, or only its low bits are used, or its remainder is
/// computed exactly, or it gets a Check that raises OverflowError.
void check_overflow(Module& module, Assumptions& assumptions);

/// Whether one function masks an int that another computes, which is exact only once they are inlined.
bool masks_across_calls(const Module& module);

/// OpenCL C wants a private array's length to be a constant, and devices have little room for them. So one
/// that is short gets a constant length, behind a guard, and any other becomes a share of a scratch buffer.
void place_private_arrays(Module& module, abi::Target target, Assumptions& assumptions);

/// Turns each Check into a Report and a way out of the kernel, and drops the error sites that are not used.
/// A function that can fail gets a first result that says whether it succeeded. In a kernel with barriers,
/// which must have no calls, the whole group leaves together.
void lower_checks(Module& module);

/// Turns each Check into a Report, followed by what `give_up` adds.
void replace_checks(Module& module, Block& block, const std::function<void(Builder&)>& give_up);

/// `not condition`, with the `not` pushed inwards.
Expr negation(const Expr& condition);

/// The part of `lower_checks` for a kernel with barriers, where an item that simply returned would leave its
/// group waiting for ever. The item sets a flag in local memory instead and skips its work, until the whole
/// group reads the flag and returns together.
void lower_checks_for_group(Module& module);

/// Leaves only operations that mean the same in C. The rest become calls to built-ins or helpers,
/// and arithmetic on 8 and 16 bits is done in 32. `native` picks the fast float32 functions.
void lower_arithmetic(Module& module, bool native);
Expr lower_arithmetic(const Expr& expr);

/// Adds a Function for each type on which the module calls a built-in that holds one of Python's rules, such
/// as `modulo`. Their operations are the processor's: a division truncates. So no other pass may follow.
void define_helpers(Module& module);

}  // namespace pyker::ir
