// The passes that leave a module meaning the same with less work, or easier to read.
#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Replaces every call by the body of its function.
void inline_calls(Module& module);

/// Only the calls of functions that are marked `is_inline`.
void inline_marked_calls(Module& module);

/// Removes what has no effect on memory or errors, and the functions that nothing calls. A while loop
/// stays, since it might never end.
void remove_dead_code(Module& module);

/// Builds in the number of dimensions of the launch and, behind guards, a zero offset, unit strides, and
/// that no written array overlaps another.
void specialise_layout(Module& module, int launch_rank, bool keeps_barriers, Assumptions& assumptions);

/// Removes the checks, index wraps and comparisons whose outcome is known, and marks the arithmetic on which
/// C agrees with Python. Checks and wraps are hoisted into guards where `assumptions` allows.
void simplify_by_ranges(Module& module, Assumptions& assumptions);

/// Gives the Parallel loop a second body for the box of indices in which no border test, wrap or check on
/// the indices can go the unusual way, if there is any such test.
void peel_interior(Module& module, Assumptions& assumptions);

/// Folds the comparisons of floats with constants that signs alone decide. So the root of a sum of squares
/// needs no check, and nor does the exponential of a negative square.
void simplify_by_signs(Module& module);

/// Computes in float32 what needs no doubles: a value that a float32 holds exactly, and one that is only read
/// rounded to float32 and would then be the same. Only a maths function's result may move, by a few ULPs.
void narrow_floats(Module& module);

/// Turns float powers by small constants into products, roots and quotients. Those of float32 would make a
/// kernel need exact division, so without that they stay.
void expand_powers(Module& module, bool has_exact_division);
/// Whether it is such a constant: a multiple of a half.
bool is_small_exponent(double exponent);

/// Does in 32 bits the int64 arithmetic and the addressing that fit there, by proof or behind a guard.
/// The module must have no calls.
void narrow_indices(Module& module, Assumptions& assumptions);

/// A check may leave its loop, so a GPU's driver starts no load of the next iteration before it passes.
/// An inner loop that stores nothing first runs speculatively: a failed check only stops the loads of its
/// iteration, and is noted. If one failed, the loop runs again as it was written, and reports that.
void defer_checks(Module& module);

/// An index that is still checked, and wrapped if it is negative, gets one unsigned comparison instead. The
/// check and the wrapping happen only if that fails.
void sink_index_wraps(Module& module);

/// Loop-invariant code motion: loads an element once, before a For, if each iteration would load it again.
/// Drivers do that for scalars, but not for the masked loads that `vectorise` makes.
void hoist_invariant_loads(Module& module);

enum class Hoist : std::uint8_t {
  Floats,      // Python floats are doubles, which a device may lack or do slowly.
  Everything,  // No item then repeats what is the same for all.
};

/// Has the host evaluate uniform expressions, which become arguments of the kernel.
void hoist_to_host(Module& module, Hoist what);

/// Makes the code read as if written by hand: jumps become if/else where they can, and a result goes straight
/// to the variable that it was copied to.
void simplify_control_flow(Module& module);

}  // namespace pyker::ir
