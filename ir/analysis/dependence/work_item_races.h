// Races between the items of a kernel. A loop must be proved free of races, but a kernel is only refused for
// one that is proved.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ir/analysis/dependence/dependences.h"

namespace pyker::ir {

struct WorkItemRaces {
  /// The buffers in which one work-item may update an element while another writes it.
  std::set<int> shared;
  std::optional<Race> race;
  /// With Numbers::Symbolic: the exact numbers could show a race, or that less is shared.
  bool needs_exact_numbers = false;
  std::vector<RuntimeGuard> guards;
};

/// The module calls only externs, and all its updates that can be are atomic. The user wrote atomic
/// operations on the buffers `synchronised`, and so accepts any order of those.
WorkItemRaces find_work_item_races(const Module& module, const std::set<int>& synchronised,
                                   const abi::LaunchFacts& facts, Numbers numbers);

}  // namespace pyker::ir
