// Whether two accesses, in different iterations or items, can touch the same bytes with no barrier between.
#pragma once

#include <cstdint>
#include <span>

#include "ir/analysis/dependence/accesses.h"

namespace pyker::ir {

enum class Conflict : std::uint8_t {
  Never,
  Possible,  // It depends on something that is not known, such as the data.
  Certain,   // The indices show it, though a test on the data may stand in the way.
  Proven,    // It happens, whatever the data.
};

/// Whether no two indices of the array name the same bytes.
bool has_distinct_elements(const abi::Layout& layout);

/// The usual case, which needs no solver: each id is, up to a factor and a constant, one index of them all.
bool indices_fix_the_ids(const IndexValues& values, std::span<const Access* const> accesses);

/// The solver's steps in some hundredths of a second.
inline constexpr std::int64_t kConflictBudget = 200'000;

struct ConflictSearch {
  /// Each search takes from it. Once it has run out, what needs the solver is Possible.
  std::int64_t budget = kConflictBudget;
  /// Each group has its own copy of the buffer.
  bool is_local = false;
  /// Only stores that differ in one of their sources count. They have equally many.
  bool compares_sources = false;
};

/// The two layouts are those of the accesses' arrays, in one buffer.
Conflict find_conflict(const IndexValues& values, const Access& first, const abi::Layout& first_layout,
                       const Access& second, const abi::Layout& second_layout, ConflictSearch& search);

}  // namespace pyker::ir
