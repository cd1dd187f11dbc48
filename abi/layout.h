// Where a strided array's elements lie in its buffer.
#pragma once

#include <cstdint>

#include "abi/dtype.h"
#include "support/small_vector.h"

namespace pyker::abi {

/// A number for each axis.
using Shape = SmallVector<std::int64_t, 4>;

/// The half-open range of bytes from an array's lowest element to its highest.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - begin; }
  bool overlaps(ByteRange other) const {
    return begin < end && other.begin < other.end && begin < other.end && other.begin < end;
  }
};

/// The offset and the strides count bytes, as NumPy's do. Strides may be zero or negative.
struct Layout {
  DType dtype = DType::Float64;
  std::int64_t offset = 0;
  Shape shape;
  Shape strides;

  /// The layout in C order, from the start of a buffer.
  static Layout contiguous(DType dtype, Shape shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    return count;
  }
  /// Empty if the array has no elements.
  ByteRange extent() const;
};

}  // namespace pyker::abi
