// Which driver has which fault, and the passes that work around them.
#pragma once

#include <optional>
#include <span>

#include "abi/driver.h"
#include "ir/module.h"
#include "ir/target.h"

namespace pyker::codegen {

/// Where in the pipeline a workaround runs.
enum class Stage : std::uint8_t { Printing, BeforeHoisting, AfterLoweringChecks, BeforeHelpers };

struct Workaround {
  ir::Quirk quirk;
  abi::Driver driver;
  /// A kind of device for which the driver makes no code.
  std::optional<abi::Target> exempt;
  Stage stage = Stage::Printing;
  const char* name = nullptr;
  void (*pass)(ir::Module&, const ir::Target&) = nullptr;
};

std::span<const Workaround> workarounds();

/// A known driver has its own quirks, and an unknown one those of all.
ir::Target target_for(abi::Target kind, abi::Driver driver = abi::Driver::Unknown);

/// NVIDIA's assembler fuses two 32-bit minimums or maximums into one instruction, and may drop the sign of an
/// operand that is a bare negation. The driver's own algebra makes negations too, as of `i - (i + x)`. So
/// every 32-bit operation that can change a sign has a zero added, which the driver cannot see to be one. So
/// has `abs`, or the assembler moves it past a conversion to float, where the lowest integer comes out
/// positive.
void hide_negations(ir::Module& module, const ir::Target& target);

/// In a loop that steps through an array by a stride that is no constant, NVIDIA's strength reduction
/// computes each address from an earlier one. If the access is under a condition, it may add the earlier
/// one's constant offset too: `m[k, c]` reads `m[k, c + 1]` under `if m[k, 1]`. So in a loop with branches,
/// where an array is accessed more than once, what steps so is xor-ed with a zero, and is then no induction
/// variable.
void hide_strides(ir::Module& module, const ir::Target& target);

/// Makes the items of a kernel with barriers meet once more at its end. Without that, PoCL merges the ways
/// out of the kernel, and sends every work-item of a group down the branch that the first one takes.
void end_with_barrier(ir::Module& module, const ir::Target& target);

/// Opens a kernel that has loops and no barriers with a return that no item takes. PoCL 7 puts barriers of
/// its own into the loops that it sees all work-items reach, and then may run a statement twice.
void hide_uniformity(ir::Module& module, const ir::Target& target);

/// A zero that the driver cannot see to be one. A plain entry point computes it; others take an argument.
ir::Expr opaque_zero(const ir::Target& target);

}  // namespace pyker::codegen
