#include "capi/handles.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "abi/formula.h"
#include "capi/boundary.h"
#include "runtime/views.h"

namespace pyker::capi {
namespace {

using abi::DType;

// In the order of the constants, which must not follow any change to DType.
constexpr std::array kDTypes{DType::Bool,      DType::Int8,      DType::Int16,   DType::Int32,
                             DType::Int64,     DType::UInt8,     DType::UInt16,  DType::UInt32,
                             DType::UInt64,    DType::Float16,   DType::Float32, DType::Float64,
                             DType::Complex64, DType::Complex128};

void require_within_limit(bool is_within) {
  if (!is_within) throw std::invalid_argument("sizes, offsets and strides must be below 2**48");
}

bool is_small(std::int64_t number) { return number > -abi::kSizeLimit && number < abi::kSizeLimit; }

}  // namespace

DType read_dtype(pyker_dtype dtype) {
  if (dtype < PYKER_BOOL || dtype >= PYKER_BOOL + std::ssize(kDTypes))
    throw std::invalid_argument(fmt::format("{} is not a dtype", dtype));
  return kDTypes[dtype - PYKER_BOOL];
}

pyker_dtype constant_for(DType dtype) {
  return PYKER_BOOL + static_cast<pyker_dtype>(std::ranges::find(kDTypes, dtype) - kDTypes.begin());
}

abi::Shape read_shape(std::int32_t rank, const std::int64_t* shape) {
  if (rank < 0 || rank > runtime::kMaxRank)
    throw std::invalid_argument(fmt::format("rank must be from 0 to {}, not {}", runtime::kMaxRank, rank));
  if (rank == 0) return {};
  abi::Shape lengths(&required(shape, "shape"), shape + rank);
  if (std::ranges::min(lengths) < 0)
    throw std::invalid_argument(
        fmt::format("the shape {} has a negative length", runtime::to_string(lengths)));
  return lengths;
}

abi::Layout read_layout(DType dtype, std::int64_t offset, std::int32_t rank, const std::int64_t* shape,
                        const std::int64_t* strides) {
  abi::Shape lengths = read_shape(rank, shape);
  std::int64_t bytes = abi::size_of(dtype);
  for (const std::int64_t length : lengths) {
    require_within_limit(length <= (abi::kSizeLimit - 1) / bytes);
    bytes *= std::max<std::int64_t>(length, 1);
  }
  abi::Layout layout = abi::Layout::contiguous(dtype, std::move(lengths));
  require_within_limit(is_small(offset));
  layout.offset = offset;
  for (int axis = 0; strides != nullptr && axis < rank; ++axis) {
    const std::int64_t steps = std::max<std::int64_t>(layout.shape[axis] - 1, 1);
    require_within_limit(is_small(strides[axis]) && std::abs(strides[axis]) <= abi::kSizeLimit / steps);
    layout.strides[axis] = strides[axis];
  }
  require_within_limit(is_small(layout.extent().length()));
  return layout;
}

}  // namespace pyker::capi
