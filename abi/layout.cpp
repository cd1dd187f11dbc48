#include "abi/layout.h"

#include <algorithm>
#include <utility>

namespace pyker::abi {

Layout Layout::contiguous(DType dtype, Shape shape) {
  Layout layout{dtype, 0, std::move(shape), {}};
  layout.strides.resize(layout.shape.size());
  std::int64_t stride = size_of(dtype);
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= std::max<std::int64_t>(layout.shape[axis], 1);
  }
  return layout;
}

ByteRange Layout::extent() const {
  ByteRange range{offset, offset + size_of(dtype)};
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 0) return {offset, offset};
    (strides[axis] < 0 ? range.begin : range.end) += (shape[axis] - 1) * strides[axis];
  }
  return range;
}

}  // namespace pyker::abi
