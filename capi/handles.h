// What the C API's handles and constants stand for.
#pragma once

#include <cstdint>
#include <vector>

#include "pyker.h"
#include "runtime/array.h"

/// On the host, its storage is always lent, so that a launch never moves it.
struct pyker_array {
  pyker::runtime::Array array;
};

namespace pyker::capi {

inline const runtime::Device& device_of(const pyker_device* handle) {
  return *reinterpret_cast<const runtime::Device*>(handle);
}

inline const pyker_device* handle_of(const runtime::Device& device) {
  return reinterpret_cast<const pyker_device*>(&device);
}

// These throw std::invalid_argument for what a caller must not give.

abi::DType read_dtype(pyker_dtype dtype);
pyker_dtype constant_for(abi::DType dtype);

abi::Shape read_shape(std::int32_t rank, const std::int64_t* shape);

/// Null strides mean C order. The result's size and extent are within the limit, so neither overflows.
abi::Layout read_layout(abi::DType dtype, std::int64_t offset, std::int32_t rank, const std::int64_t* shape,
                        const std::int64_t* strides);

}  // namespace pyker::capi
