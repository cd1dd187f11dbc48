// Materialises an expression, as one kernel.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "array/fused_launch.h"

namespace pyker::array {

/// A new array with the dense `layout`, on the first device that has room.
Array allocate(const runtime::DeviceList& devices, const Layout& layout);

/// The same on one device. Empty if that has no room.
std::optional<Array> try_allocate(const runtime::Device& device, const Layout& layout);

/// Arranges the axes of the program and of the `outs` for the loops that suit them. `may_tile` is for a GPU.
Loops arrange(Program& program, const Layouts& outs, bool may_tile);

/// Whether writing an element of `target` could change one of `input` that another index has still to read.
bool reads_elsewhere_in(const Operand& input, const Array& target);

/// A new array with the dense `layout`. The caller holds an Evaluation.
Array compute(const Expression& expression, const Layout& layout);

/// Stores each of the program's results in a new array. The caller holds an Evaluation.
void store_into_new(Program program, std::span<const Array> outs, const Settings& settings);

/// `target[...] = expression`, which has the target's shape. It is as if all were read before any is written,
/// and lazy readers of the target keep their values.
void assign(const Array& target, const Expression& expression);

/// What evaluating a lazy array would do; empty for any other.
std::string explain(const Array& array);

}  // namespace pyker::array
