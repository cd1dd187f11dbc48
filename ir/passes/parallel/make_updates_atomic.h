#pragma once

#include <set>

#include "ir/module.h"

namespace pyker::ir {

/// Where an element of one of the `buffers` is combined with a value, in a way that no order can change, the
/// load and the store become one atomic operation. Returns whether any did. The module has no functions.
bool make_updates_atomic(Module& module, const std::set<int>& buffers);

/// The message of the check that keeps a NaN from making a minimum or maximum depend on the order.
inline constexpr const char* kOrderOfNan =
    "this minimum or maximum meets a NaN, so its result would depend on the order of the iterations: "
    "write it with the running value first, as in max(best, x), or use np.maximum";

}  // namespace pyker::ir
