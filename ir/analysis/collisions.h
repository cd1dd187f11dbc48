// Whether two accesses, in different iterations of a parallel loop, can touch the same bytes.
#pragma once

#include <cstdint>

#include "ir/analysis/accesses.h"

namespace pyker::ir {

enum class Collision : std::uint8_t {
  Never,
  Possible,  // It depends on something that is not known, such as the data.
  Certain,
};

/// Whether no two indices of the array name the same bytes.
bool has_distinct_elements(const abi::Layout& layout);

/// The two layouts are those of the accesses' arrays, in one buffer.
Collision find_collision(const IndexValues& values, const Access& first, const abi::Layout& first_layout,
                         const Access& second, const abi::Layout& second_layout);

}  // namespace pyker::ir
