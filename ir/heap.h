// The arrays of a whole program.
//
// Each is known by a handle, which is an int64 like any other. It comes from an Allocate or a host call, and
// is only copied. A Load of a Heap buffer has the handle as its first index, and then an index for each axis.
// In place of a stride, the handle has 0 and an axis has its order: 1 if it is the fastest in memory, 2 if it
// is the next, and so on. The order only steers speed; the true strides go with the handle.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// The buffer for the element type, which is added if need be.
int heap_of(Module& module, DType element);

inline bool is_heap_load(const Module& module, const Expr& node) {
  return node->kind == Node::Kind::Load && module.buffers[node->id].space == Buffer::Space::Heap;
}

inline const Expr& handle_of(const Expr& load) { return load->operands[0]; }
inline int rank_of(const Expr& load) { return static_cast<int>(load->operands.size()) / 2 - 1; }
inline const Expr& index_of(const Expr& load, int axis) { return load->operands[2 * axis + 2]; }
inline std::int64_t order_of(const Expr& load, int axis) {
  return *integer_value(load->operands[2 * axis + 3]);
}

std::vector<Expr> indices_of(const Expr& load);
/// The same element of another array.
Expr with_handle(const Expr& load, Expr handle);

/// What stands for the handle of an argument until `name_arguments`.
inline Expr argument_handle(int argument) { return input({abi::Input::Kind::Offset, argument}); }

/// Those of an Allocate, or of a Parallel.
std::vector<Expr> lengths_of(const Stmt& stmt);

}  // namespace pyker::ir
