// A strided array in the process's own memory, such as NumPy's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "abi/layout.h"

namespace pyker::runtime {

struct HostArray {
  /// The layout's offset counts from here. Its strides need not be multiples of the element size.
  std::byte* data = nullptr;
  abi::Layout layout;
  bool byte_swapped = false;
  bool writable = true;
  /// Keeps the memory alive.
  std::shared_ptr<const void> owner;

  /// New memory for the extent of `layout`, with the elements at the same distances. Throws OutOfMemory.
  static HostArray allocate(abi::Layout layout);

  std::byte* lowest_byte() const { return data + layout.extent().begin; }
  /// The addresses from its lowest byte to its highest.
  abi::ByteRange addresses() const;
  /// Whether a device can use it as it lies: aligned, with whole strides, in the host's byte order.
  bool is_regular() const;
};

/// Uninitialised, and aligned as a device's buffer is. Throws OutOfMemory.
std::shared_ptr<std::byte> allocate_host_memory(std::int64_t bytes);

/// A layout of the same shape with no gaps. It keeps the order of the axes in memory, and broadcast axes.
abi::Layout packed_layout(const abi::Layout& layout);

/// False only if no two elements share a byte, broadcast axes aside.
bool may_overlap_itself(const abi::Layout& layout);

/// Whether the elements fill their extent.
bool is_dense(const abi::Layout& layout);

/// Quick, and false only if the arrays have no byte in common.
bool may_share_bytes(const HostArray& first, const HostArray& second);

/// Exact, but it may visit every element.
bool shares_bytes(const HostArray& first, const HostArray& second);

/// The arrays have one shape and type, and do not overlap. No byte between the elements is touched.
void copy_elements(const HostArray& source, const HostArray& destination);

}  // namespace pyker::runtime
