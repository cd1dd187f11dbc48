// The passes that make a parallel loop of a kernel, and keep its iterations from racing.
#pragma once

#include <set>
#include <string>

#include "abi/launch.h"
#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Takes the kernel's body out of the module, to be that of a loop: a return then ends one iteration.
Block take_body_as_iteration(Module& module);

/// Turns the body of a kernel that cannot observe its work-group, and has no calls, into one Parallel loop
/// over its global ids. Its indices are ordered so that the last one moves through memory fastest.
void raise_to_parallel(Module& module, int launch_rank, Assumptions& assumptions);

/// Makes a kernel with barriers a Parallel loop over its groups, with none. What stood between two barriers
/// becomes a loop over the group's work-items, and what an item keeps across one goes into an array.
void serialise_groups(Module& module, int launch_rank, Assumptions& assumptions);

/// Where an element of one of the `buffers` is combined with a value, in a way that no order can change, the
/// load and the store become one atomic operation. Returns whether any did. The module has no functions.
bool make_updates_atomic(Module& module, const std::set<int>& buffers);

/// The message of the check that keeps a NaN from making a minimum or maximum depend on the order.
inline constexpr const char* kOrderOfNan =
    "this minimum or maximum meets a NaN, so its result would depend on the order of the iterations: "
    "write it with the running value first, as in max(best, x), or use np.maximum";

/// Makes each access to one of the `buffers` mark its element first, and raise if that shows a race.
/// The module gets one more argument for each, in order: int32 zeros of the same shape.
void instrument_races(Module& module, const std::set<int>& buffers);

/// The first work-item of a parallel loop runs all its iterations, in order. The module calls only externs.
void run_in_order(Module& module);

/// The first stage of a loop's reductions, and privatisation of its small scattered updates. The scheduled
/// work-items are shared out among a few parts, each a work-item on a CPU and a group on a GPU, with their
/// own results. Checks have been lowered. Returns a sentence on what it did, if it did anything.
std::string reduce_in_two_stages(Module& module, abi::Target target, Assumptions& assumptions);

}  // namespace pyker::ir
