// Where a strided array's elements lie in its buffer.
#pragma once

#include <cstdint>
#include <vector>

#include "abi/dtype.h"

namespace pyker::abi {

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
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;

  /// The layout in C order, from the start of a buffer.
  static Layout contiguous(DType dtype, std::vector<std::int64_t> shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const;
  /// Empty if the array has no elements.
  ByteRange extent() const;
};

}  // namespace pyker::abi
