// How the host's part of a program gets at memory.
#pragma once

#include <map>
#include <set>

#include "ir/module.h"

namespace pyker::ir {

/// Adds the arguments that abi::ProgramInput lists.
void add_program_inputs(Module& module);
Expr program_input(const Module& module, abi::ProgramInput which);
/// An element of the vector that the Words input names.
Expr word_at(Module& module, const Expr& index);

/// Each Allocate outside a Parallel becomes a host call. It and each Library call are told which arrays are
/// still needed.
void call_runtime_for_memory(Module& module);

/// Reads the headers of arrays, once for each definition of a handle.
class HostCode {
 public:
  explicit HostCode(Module& module);

  Expr input(abi::ProgramInput which) const { return program_input(module_, which); }
  Expr word_at(const Expr& index) const { return ir::word_at(module_, index); }
  bool has_unit_stride(const Expr& handle, int axis) const;
  /// Variables that `finish` sets.
  Expr address_of(const Expr& handle) { return field(handle, 0); }
  Expr stride_of(const Expr& handle, int axis) {
    return has_unit_stride(handle, axis) ? integer(1) : field(handle, 1 + axis);
  }

  /// Gives each Load its array's address in place of the handle, and its true strides.
  void finish();

 private:
  Expr field(const Expr& handle, int number);

  Module& module_;
  std::set<std::pair<int, int>> unit_strides_;
  /// By handle, or -1 for the Words input, and then by the number of the word in the header.
  std::map<int, std::map<int, Expr>> fields_;
};

}  // namespace pyker::ir
