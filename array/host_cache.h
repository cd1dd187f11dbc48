// The host's copies of what it has lately read from a device with memory of its own. A loop over elements
// then waits for the device once for each block, rather than for each element. The embedder's lock guards it.
#pragma once

#include <cstddef>

#include "array/expression.h"

namespace pyker::array {

/// Whether reads of the array, which is not lazy, go through the cache.
bool suits_host_cache(const Array& array);

/// As `Array::copy_to`, if the array `suits_host_cache`.
void read_through_cache(const Array& array, const runtime::HostArray& target);

/// The first element of an array whose bytes are all cached, or null. It lasts until the cache is next used.
const std::byte* find_cached(const Array& array);

/// The last write to the storage, which had `writes_before` until then, stored only this element.
void write_through_cache(const Array& element, const std::byte* value, std::uint64_t writes_before);

}  // namespace pyker::array
