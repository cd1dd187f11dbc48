// Makes a kernel of a part of a program.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/expr_map.h"

namespace pyker::ir {

/// The totals that the statements accumulate into and do not start themselves, each with its operation.
std::vector<std::pair<Expr, AtomicOp>> outer_totals(const Block& block);

/// Gives the indices the values that they have at that position in a box, whose first `lengths` are theirs.
void assign_indices(Builder& code, std::span<const Expr> indices, const std::vector<Expr>& lengths,
                    Expr position);

/// Turns each Accumulate into an Assign.
void lower_accumulations(Module& module, Block& block);
/// Turns each Parallel into Fors.
void serialise_nests(Module& module, Block& block);

/// What the statements read from outside becomes the kernel's arguments, and what they allocate its own
/// buffers. Parallels and Accumulates stay as they are.
class Outliner {
 public:
  /// The statements come at the position `first`, and assign the variables `own`.
  Outliner(const Module& program, ProgramDependences& dependences, int first, std::set<int> own);

  Block convert(const Block& block);
  Expr convert(const Expr& expr);
  /// An input of the kernel for a number that the host computes.
  Expr capture(const Expr& value);
  /// The kernel's buffer for an array of the program.
  int capture_array(const Expr& handle, DType element, int rank);

  Module kernel;
  /// The program's value for each of the kernel's arguments: a handle, or a number.
  std::vector<Expr> arguments;
  /// The axes of its arguments that are the fastest in memory.
  std::set<std::pair<int, int>> fastest_axes;
  /// Where the arrays lie that are allocated outside any Parallel, and those inside. A Scratch has a part for
  /// each work-group, unless they share it.
  Buffer::Space outer_space = Buffer::Space::Private;
  Buffer::Space inner_space = Buffer::Space::Private;
  bool groups_share_scratch = false;

 private:
  struct OwnArray {
    int buffer = 0;
    std::vector<Expr> strides;
    /// Of one work-group's part; null if there are no parts.
    Expr part_length;
  };

  void allocate(const Stmt& stmt);
  Expr convert_load(const Expr& node);

  const Module& program_;
  ProgramDependences& dependences_;
  int first_;
  std::set<int> own_;
  int nest_depth_ = 0;
  std::map<int, Expr> variables_;
  /// By handle, type and rank: one variable may hold arrays of several kinds in turn.
  std::map<std::tuple<int, DType, int>, int> buffers_;
  std::map<int, OwnArray> own_arrays_;
  ExprMap<Expr> inputs_;
};

}  // namespace pyker::ir
