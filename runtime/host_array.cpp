#include "runtime/host_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>
#include <span>
#include <vector>

#include "runtime/errors.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

std::int64_t address_of(const HostArray& array) {
  return reinterpret_cast<std::intptr_t>(array.data) + array.layout.offset;
}

/// The axes along which the address changes, from the shortest stride to the longest.
SmallVector<int, 4> moving_axes(const abi::Layout& layout) {
  SmallVector<int, 4> axes;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != 0) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(std::abs(layout.strides[axis]), -axis); });
  return axes;
}

/// Calls `visit` with each element's address until it returns true. Returns whether it did.
template <typename Visit>
bool any_address(const abi::Layout& layout, std::span<const int> axes, std::int64_t address, Visit& visit) {
  if (axes.empty()) return visit(address);
  for (std::int64_t index = 0; index < layout.shape[axes.back()]; ++index) {
    const std::int64_t start = address + index * layout.strides[axes.back()];
    if (any_address(layout, axes.first(axes.size() - 1), start, visit)) return true;
  }
  return false;
}

struct Step {
  std::int64_t count;
  std::int64_t source_stride;
  std::int64_t destination_stride;
};

/// `swap` is the length of the runs of bytes to reverse, or 0.
template <int kBytes>
void copy_along(std::span<const Step> steps, const std::byte* source, std::byte* destination, int swap) {
  const auto [count, source_stride, destination_stride] = steps.back();
  if (steps.size() == 1 && swap == 0 && source_stride == kBytes && destination_stride == kBytes) {
    std::memcpy(destination, source, count * kBytes);
    return;
  }
  if (steps.size() == 1 && swap == 0) {
    for (std::int64_t index = 0; index < count; ++index)
      std::memcpy(destination + index * destination_stride, source + index * source_stride, kBytes);
    return;
  }
  for (std::int64_t index = 0; index < count; ++index) {
    const std::byte* from = source + index * source_stride;
    std::byte* to = destination + index * destination_stride;
    if (steps.size() > 1) {
      copy_along<kBytes>(steps.first(steps.size() - 1), from, to, swap);
    } else {
      for (int part = 0; part < kBytes; part += swap)
        std::reverse_copy(from + part, from + part + swap, to + part);
    }
  }
}

}  // namespace

HostArray HostArray::allocate(abi::Layout layout) {
  const abi::ByteRange extent = layout.extent();
  const std::shared_ptr<std::byte> memory = allocate_host_memory(extent.length());
  layout.offset -= extent.begin;
  return {.data = memory.get(), .layout = std::move(layout), .owner = memory};
}

abi::ByteRange HostArray::addresses() const {
  const abi::ByteRange extent = layout.extent();
  const std::int64_t base = reinterpret_cast<std::intptr_t>(data);
  return {base + extent.begin, base + extent.end};
}

bool HostArray::is_regular() const {
  const int bytes = abi::size_of(layout.dtype);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] % bytes != 0) return false;
  }
  return !byte_swapped && address_of(*this) % bytes == 0;
}

std::shared_ptr<std::byte> allocate_host_memory(std::int64_t bytes) {
  constexpr std::size_t kAlignment = 128;
  // The C library's aligned blocks cost several times as much as its plain ones.
  std::size_t room = bytes + 2 * kAlignment;
  void* const block = operator new(room, std::nothrow);
  if (block == nullptr) throw OutOfMemory(fmt::format("cannot allocate {} bytes on the host", bytes));
  void* start = block;
  std::align(kAlignment, bytes, start, room);
  if (bytes >= system::kHugePageThreshold) system::prefer_huge_pages(start, bytes);
  return {static_cast<std::byte*>(start), [block](std::byte* /*start*/) { operator delete(block); }};
}

abi::Layout packed_layout(const abi::Layout& layout) {
  abi::Layout packed{layout.dtype, 0, layout.shape, abi::Shape(layout.shape.size(), 0)};
  std::int64_t stride = abi::size_of(layout.dtype);
  for (const int axis : moving_axes(layout)) {
    packed.strides[axis] = stride;
    stride *= layout.shape[axis];
  }
  return packed;
}

bool may_overlap_itself(const abi::Layout& layout) {
  std::int64_t covered = abi::size_of(layout.dtype);
  for (const int axis : moving_axes(layout)) {
    const std::int64_t stride = std::abs(layout.strides[axis]);
    if (stride < covered) return true;
    covered += (layout.shape[axis] - 1) * stride;
  }
  return false;
}

bool is_dense(const abi::Layout& layout) {
  std::int64_t covered = abi::size_of(layout.dtype);
  for (const int axis : moving_axes(layout)) {
    if (std::abs(layout.strides[axis]) != covered) return false;
    covered *= layout.shape[axis];
  }
  return true;
}

bool may_share_bytes(const HostArray& first, const HostArray& second) {
  if (!first.addresses().overlaps(second.addresses())) return false;
  // Every element of either array starts at a fixed place in a period common to all the strides.
  std::int64_t period = 0;
  for (const abi::Layout* layout : {&first.layout, &second.layout}) {
    for (const int axis : moving_axes(*layout)) period = std::gcd(period, layout->strides[axis]);
  }
  if (period == 0) return true;
  const std::int64_t distance = ((address_of(second) - address_of(first)) % period + period) % period;
  return distance < abi::size_of(first.layout.dtype) || period - distance < abi::size_of(second.layout.dtype);
}

bool shares_bytes(const HostArray& first, const HostArray& second) {
  if (!may_share_bytes(first, second)) return false;
  if (is_dense(first.layout) && is_dense(second.layout)) return true;
  const bool first_is_smaller = first.layout.size() <= second.layout.size();
  const HostArray& small = first_is_smaller ? first : second;
  const HostArray& large = first_is_smaller ? second : first;

  std::vector<std::int64_t> starts;
  auto record = [&](std::int64_t address) {
    starts.push_back(address);
    return false;
  };
  any_address(small.layout, moving_axes(small.layout), address_of(small), record);
  std::ranges::sort(starts);
  auto meets = [&](std::int64_t address) {
    const auto next = std::ranges::upper_bound(starts, address - abi::size_of(small.layout.dtype));
    return next != starts.end() && *next < address + abi::size_of(large.layout.dtype);
  };
  return any_address(large.layout, moving_axes(large.layout), address_of(large), meets);
}

void copy_elements(const HostArray& source, const HostArray& destination) {
  if (source.layout.size() == 0) return;
  SmallVector<Step, 4> steps;
  for (const int axis : moving_axes(destination.layout)) {
    steps.push_back(
        {source.layout.shape[axis], source.layout.strides[axis], destination.layout.strides[axis]});
  }
  if (steps.empty()) steps.push_back({1, 0, 0});
  const std::byte* from = source.data + source.layout.offset;
  std::byte* to = destination.data + destination.layout.offset;
  const int swap =
      source.byte_swapped != destination.byte_swapped ? abi::size_of(abi::part_of(source.layout.dtype)) : 0;
  switch (abi::size_of(source.layout.dtype)) {
    case 1: return copy_along<1>(steps, from, to, 0);
    case 2: return copy_along<2>(steps, from, to, swap);
    case 4: return copy_along<4>(steps, from, to, swap);
    case 8: return copy_along<8>(steps, from, to, swap);
    default: return copy_along<16>(steps, from, to, swap);
  }
}

}  // namespace pyker::runtime
