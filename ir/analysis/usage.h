// Simple questions about what a module, or a part of one, does.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

/// Whether its first operand decides which of the others are computed.
inline bool is_lazy(const Expr& expr) {
  return expr->kind == Node::Kind::Select || is_operation(expr, Op::And) || is_operation(expr, Op::Or);
}

/// Whether it is a Check, or a branch that holds nothing else.
bool only_checks(const Stmt& stmt);

/// By variable: the statements of the block that assign it.
std::map<int, int> count_assignments(const Block& block);

/// The number of nodes that read each of the module's variables.
std::vector<int> count_reads(const Module& module);

struct BufferUse {
  bool read = false;
  bool written = false;
};

/// One entry for each of the module's buffers.
std::vector<BufferUse> buffer_uses(const Module& module);

/// Whether the block, or a function that it calls, has a statement for which `test` holds.
bool reaches(const Module& module, const Block& block, const std::function<bool(const Stmt&)>& test);

/// Whether running the block may change what a load from one of the module's first `buffers` gives.
bool may_change_memory(const Module& module, const Block& block, std::size_t buffers);

/// Whether a while loop could go on until another work-item changes an element.
bool may_wait_on_atomic(const Module& module);

bool has_barrier(const Module& module);

/// Whether it has a loop that is not known to be short.
bool has_open_loop(const Module& module);

/// Whether a work-item could tell that its NDRange had been enqueued in parts.
bool sees_whole_range(const Module& module);

/// One more than the highest axis whose global id is read; at least 1.
int axes_read(const Module& module);

}  // namespace pyker::ir
