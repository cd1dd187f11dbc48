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

// The caller of each of these four holds an Evaluation.

/// A new array with the dense `layout`.
Array compute(const Expression& expression, const Layout& layout);
Array compute(Program&& program, const Layout& layout, Settings settings);

enum class Into : std::uint8_t { NewMemory, UsersArray };

void store(Program&& program, const Array& target, Into into, const Settings& settings);
/// Each of the program's results has its out. Only the first may be an array that the program reads.
void store_together(Program program, std::span<const Array> outs, Into into, const Settings& settings);

/// What evaluating a lazy array would do; empty for any other.
std::string explain(const Array& array);

}  // namespace pyker::array
