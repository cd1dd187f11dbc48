// Simple questions about what a module does.
#pragma once

#include <vector>

#include "ir/module.h"

namespace pyker::ir {

struct BufferUse {
  bool read = false;
  bool written = false;
};

/// One entry for each of the module's buffers.
std::vector<BufferUse> buffer_uses(const Module& module);

/// Whether the block, or a function that it calls, has a statement for which `test` holds.
bool reaches(const Module& module, const Block& block, bool (*test)(const Stmt&));

/// Whether running the block may change what a load gives.
bool may_change_memory(const Module& module, const Block& block);

/// Whether any result could depend on how items are grouped.
bool observes_work_group(const Module& module);

/// One more than the highest axis whose global id is read; at least 1.
int axes_read(const Module& module);

}  // namespace pyker::ir
