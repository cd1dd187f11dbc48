// Statements. Control flow is structured, because the output is source that people read.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/expr.h"
#include "support/source_span.h"

namespace pyker::ir {

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  enum class Kind : std::uint8_t {
    Assign,  // targets[0] = values[0]. Just before printing, it may set the members of a struct at once.
    Store,   // The element that the Load values[0] names = values[1]. Its `id` may be a mark.
    // The AtomicOp `id` on the element that the Load values[0] names, with values[1]; for CompareExchange,
    // values[2] is what it must hold. The old value goes to `targets`, if there is one.
    Atomic,
    If,     // if values[0]: `body` else: `orelse`
    While,  // while values[0]: `body`
    // for targets[0] in range(values[0], values[1], values[2]): `body`. The body changes neither the counter
    // nor the three values, and the counter is not read afterwards.
    For,
    // `body` runs once for each combination of the indices `targets`, in any order, or at once. Index k goes
    // from values[2k] up to values[2k + 1]. If `values` goes on to give a box of indices in the same way,
    // `orelse` is a faster body that means the same inside that box. In a kernel, all `values` are uniform.
    Parallel,
    Break,
    Continue,
    Scope,  // `body`, which a Leave with the same `id` may end early
    Leave,
    Return,      // `values`
    Call,        // `targets` = the module's function `id` (`values`)
    Check,       // Unless values[0], raise the module's error site `id` with the other `values`.
    Report,      // Record the module's error site `id`, with `values`, in the error slot, and go on.
    Contribute,  // `values` are this iteration's share of the module's reduction `id`.
    Barrier,     // With the fence flags `id`, as are the three below.
    Fence,
    ReadFence,
    WriteFence,
    // The rest are only in whole programs.
    // targets[0] is combined with values[0] by the AtomicOp `id`, in any order with its other such updates.
    // So the iterations of a Parallel may do it to a variable from outside.
    Accumulate,
    // targets[0] = the handle of a new array in the heap `id`. `values` pair each length with its axis's
    // order.
    Allocate,
    Invoke,  // `targets` = the module's host call `id` (`values`). All are int64 words.
  };

  /// See `stream_stores`.
  static constexpr int kStreaming = 1;
  /// The Store gives its first value to an element of a new array, in a nest that does nothing else.
  static constexpr int kInitialising = 2;

  /// For a program on an OpenCL device: the loop is all one kernel, or each of its iterations is a
  /// work-group's.
  static constexpr int kOneKernel = 3;
  static constexpr int kByGroups = 4;

  /// What is known or wanted of a For.
  struct Loop {
    int direction = 0;   // The sign of the step, if it is known.
    bool plain = false;  // Adding the step to the counter cannot overflow.
    bool unroll = false;
    /// The loop goes over an axis of a whole array, which is often a short one.
    bool over_axis = false;
    /// Its iterations are independent, and so many should run at once, in SIMD lanes.
    int lanes = 1;
    /// In a whole program: the user wrote `prange`.
    bool is_prange = false;
  };

  Kind kind = Kind::Return;
  SourceSpan span;
  int id = 0;
  Loop loop;
  std::vector<Expr> targets;  // Variables.
  std::vector<Expr> values;
  Block body;
  Block orelse;
};

/// Min and Max pass over a NaN among their operands, and Minimum and Maximum keep it.
enum class AtomicOp : std::uint8_t {
  Add,
  Sub,
  Min,
  Max,
  And,
  Or,
  Xor,
  Exchange,
  CompareExchange,
  Multiply,
  Minimum,
  Maximum
};

/// In the order of AtomicOp. Those up to CompareExchange are in `pyker.atomic`.
inline constexpr std::array<std::string_view, 12> kAtomicNames{
    "add",      "sub",     "min",    "max", "and_", "or_", "xor", "exchange", "compare_exchange",
    "multiply", "minimum", "maximum"};

inline constexpr int kLocalFence = 1;
inline constexpr int kGlobalFence = 2;
/// Alone, for a Fence that other work-groups can rely on. It is only for NVIDIA's driver.
inline constexpr int kDeviceFence = 4;

inline bool is_loop(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::While || stmt.kind == Stmt::Kind::For;
}

inline bool is_jump(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Break || stmt.kind == Stmt::Kind::Continue ||
         stmt.kind == Stmt::Kind::Leave || stmt.kind == Stmt::Kind::Return;
}

inline bool is_fence(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Fence || stmt.kind == Stmt::Kind::ReadFence ||
         stmt.kind == Stmt::Kind::WriteFence;
}
inline bool is_barrier_or_fence(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Barrier || is_fence(stmt);
}
inline bool is_write(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Store || stmt.kind == Stmt::Kind::Atomic;
}

}  // namespace pyker::ir
