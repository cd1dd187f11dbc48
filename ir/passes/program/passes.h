// The passes that optimise a whole program across its statements. The program has no functions.
//
// From `eliminate_common_arrays` on, each needs the form that `number_values` leaves, and returns whether it
// changed anything. If it did, that form must be made again.
#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Gets the handle of each array argument from the runtime, at the start.
void name_arguments(Module& module);

/// Writes the lengths that these guards make equal in the same way.
void unify_lengths(Module& module, const std::vector<Expr>& guards);

/// Finds the arguments that may overlap one which is written, and those whose fastest axis has a unit stride.
void assume_layouts(Module& module, Assumptions& assumptions);

/// A check of the arguments' lengths and ints that the sample call passes becomes a guard.
void assume_checks(Module& module, Assumptions& assumptions);

/// `if x > m: m = x` becomes `m = max(m, x)`, and a variable that a loop only sets to one constant is set
/// after it.
void expose_flags_and_extremes(Module& module);

/// A variable that a loop only adds to, or takes an extreme into, gets Accumulates.
void recognise_reductions(Module& module);

/// Value numbering: leaves the form that ir/analysis/program/definitions.h describes, with no copies, no
/// value computed twice and no dead code. A While's test is inside its body.
void number_values(Module& module);

/// Removes the statements that have no use, and the stores to arrays that nothing reads.
void remove_dead_statements(Module& module);

/// Common subexpression elimination, for new arrays and for pure host calls.
bool eliminate_common_arrays(Module& module);

/// Where the elements that a mask picks are only worked on one by one, the loops go over the mask instead,
/// and nothing is compacted.
bool predicate_masked_loops(Module& module);

/// Producer-consumer fusion: computes the elements of a new array where they are read, and drops the array.
bool inline_producers(Module& module);

/// A check that is the same in each iteration goes before its loop, if nothing that can be seen comes before
/// it.
bool hoist_checks(Module& module);

/// Unrolls the Parallel loops of a few iterations, so that short vectors can become numbers.
bool unroll_tiny_loops(Module& module);

/// An element that a For only updates is kept in a variable, as a reduction.
bool promote_reductions(Module& module);

/// A For whose iterations are independent becomes a Parallel. Each other For of the user's gets a remark.
bool parallelise_loops(Module& module);

/// The same for those whose iterations only meet where they add to an element, which becomes atomic. That
/// pays on a GPU alone.
bool parallelise_scatters(Module& module);

/// Loop interchange: a For around one Parallel goes inside it, if each index keeps to its own elements.
bool sink_serial_loops(Module& module);

/// Makes one Parallel of two that nest perfectly, with the fastest index in memory last.
bool collapse_nests(Module& module);

/// Loop fusion, for neighbouring Parallels of the same lengths.
bool fuse_loops(Module& module);

/// Array contraction: an array of which each iteration of a loop uses only its own part becomes that part,
/// and one whose indices are all constants becomes variables.
bool contract_arrays(Module& module);

/// A loop that returns breaks instead, and the return follows it. So the loop may become a kernel.
void sink_returns(Module& module);

/// A nest whose inner loop sums the products of a row's and a column's factors calls the library's product
/// of matrices instead, where it has that many terms.
void recognise_products(Module& module, double fewest_terms);

/// Turns a Parallel statement into nested Fors, in its order. Those inside it stay.
Block as_serial_loops(Module& module, Stmt parallel);

/// Remarks on what is left: the library's calls, the arrays and the array statements.
void remark_on_steps(Module& module);

/// Adds a line for `explain`, unless it is there.
void remark(Module& module, const SourceSpan& span, std::string text);

}  // namespace pyker::ir
