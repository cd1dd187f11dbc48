#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace pyker {

/// A vector that holds its first few elements in itself. A launch makes dozens of short ones, and would
/// otherwise spend most of its time allocating. `at` is not to be used: it needs Abseil's compiled library.
template <typename Element, std::size_t kInline>
using SmallVector = absl::InlinedVector<Element, kInline>;

template <typename Element, std::size_t kInline, typename Predicate>
void erase_if(SmallVector<Element, kInline>& elements, const Predicate& is_unwanted) {
  elements.erase(std::remove_if(elements.begin(), elements.end(), is_unwanted), elements.end());
}

}  // namespace pyker
