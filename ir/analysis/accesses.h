// The elements that one iteration of a parallel loop may touch, in one launch.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/analysis/index_values.h"

namespace pyker::ir {

/// The conditions on the way to a statement. Two statements share those of the branches round both.
using Path = std::vector<std::shared_ptr<const Condition>>;

struct Access {
  enum class Kind : std::uint8_t { Read, Store, Atomic };

  Kind kind = Kind::Read;
  const Stmt* stmt = nullptr;
  Expr element;
  std::vector<Affine> indices;
  Path path;
};

struct Accesses {
  /// In the order of the program.
  std::vector<Access> list;
  /// A rough count of one iteration's operations.
  double work = 0;
};

/// Lists the accesses to the buffers that are `watched`. The module calls only externs.
Accesses list_accesses(const Module& module, const std::vector<bool>& watched, IndexValues& values);

}  // namespace pyker::ir
