// The elements that one work-item of a kernel, or one iteration of a parallel loop, may touch, in one launch.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/analysis/dependence/index_values.h"

namespace pyker::ir {

/// The conditions on the way to a statement. Two statements share those of the branches around both.
using Path = std::vector<std::shared_ptr<const Condition>>;

struct Access {
  enum class Kind : std::uint8_t { Read, Store, Atomic };

  Kind kind = Kind::Read;
  const Stmt* stmt = nullptr;
  Expr element;
  /// One for each axis of an argument. A local array has only one.
  std::vector<Affine> indices;
  Path path;
  /// No lock or signal can have put it in order.
  bool is_unsynchronised = true;
  /// Within a group, no barrier parts two accesses that have both of these equal. The second holds the
  /// counters of the loops with barriers.
  int phase = 0;
  std::vector<Affine> phase_counters;
  /// The counters of the loops around it that may end early. `path` does not say that those got as far, so
  /// only their first iterations are sure to happen.
  std::vector<Affine> unsure_counters;
  /// The integers that a store's value is known to follow, if values are traced.
  std::vector<Affine> sources;

  /// Whether a work-item that comes to `later`, which is further on in the list, has come to this.
  bool is_on_the_way_to(const Access& later) const;
  bool names_same_element(const Access& other) const {
    return element->id == other.element->id && indices == other.indices;
  }
};

struct Accesses {
  /// In the order of the program.
  std::vector<Access> list;
  /// A rough count of one iteration's operations.
  double work = 0;
};

/// Lists the accesses to the buffers that are `tracked`. The module calls only externs.
Accesses list_accesses(const Module& module, const std::vector<bool>& tracked, IndexValues& values,
                       bool traces_values = false);

}  // namespace pyker::ir
