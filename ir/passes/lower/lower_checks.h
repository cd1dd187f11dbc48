#pragma once

#include <functional>

#include "ir/builder.h"

namespace pyker::ir {

/// Turns each Check into a Report and a way out of the kernel, and drops the error sites that are not used.
/// A function that can fail gets a first result that says whether it succeeded. In a kernel with barriers,
/// which must have no calls, the whole group leaves together.
void lower_checks(Module& module);

/// Turns each Check into a Report, followed by what `give_up` adds.
void replace_checks(Module& module, Block& block, const std::function<void(Builder&)>& give_up);

/// `not condition`, with the `not` pushed inwards.
Expr negation(const Expr& condition);

}  // namespace pyker::ir
