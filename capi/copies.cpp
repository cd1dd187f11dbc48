// Copies between any two arrays. No byte between the destination's elements is written.
#include <fmt/core.h>

#include <algorithm>

#include "capi/boundary.h"
#include "capi/handles.h"
#include "runtime/embedder.h"
#include "runtime/opencl/strided_copy.h"
#include "runtime/views.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

using abi::Layout;
using runtime::Array;
using runtime::HostArray;
using runtime::opencl::commands_to_copy;
using runtime::opencl::copy_on_device;

/// A layout with no gaps, whose axes lie in the same order and run in the same directions.
Layout closed_up(const Layout& layout) {
  Layout packed = runtime::packed_layout(layout);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] >= 0) continue;
    packed.offset += (layout.shape[axis] - 1) * packed.strides[axis];
    packed.strides[axis] = -packed.strides[axis];
  }
  return packed;
}

Array packed_temporary(const Array& array) {
  Layout layout = closed_up(array.layout);
  return {std::make_shared<runtime::Storage>(array.storage->device(), layout.extent().end),
          std::move(layout)};
}

/// The result's `data` is null unless the array is addressable.
HostArray in_place(const Array& array) {
  return {.data = array.storage->place().address(), .layout = array.layout};
}

void copy_on_host(const HostArray& source, const HostArray& destination) {
  const runtime::BlockingSection section;
  runtime::copy_elements(source, destination);
}

void fetch(const Array& source, const HostArray& destination) {
  if (const HostArray origin = in_place(source); origin.data) return copy_on_host(origin, destination);
  // The runtime would read the gaps too: all of a matrix, for one column.
  constexpr std::int64_t kGapBytesWorthACommand = std::int64_t{64} << 10;
  const Layout packed = closed_up(source.layout);
  const std::int64_t gaps = source.layout.extent().length() - packed.extent().end;
  if (gaps / kGapBytesWorthACommand <= commands_to_copy(source.layout, packed) ||
      gaps < 16 * packed.extent().end || std::ranges::count(source.layout.strides, 0) > 0) {
    return source.copy_to(destination);
  }
  const Array temporary = packed_temporary(source);
  copy_on_device(source, temporary);
  temporary.copy_to(destination);
}

void send(const HostArray& source, const Array& destination) {
  if (const HostArray target = in_place(destination); target.data) return copy_on_host(source, target);
  if (runtime::is_dense(destination.layout)) return destination.copy_from(source);
  const Array temporary = packed_temporary(destination);
  temporary.copy_from(source);
  copy_on_device(temporary, destination);
}

/// Whether a few commands do it. They do not if the two disagree on the order or direction of a long axis.
bool suits_device(const Layout& source, const Layout& destination) {
  constexpr std::int64_t kFewCommands = 64;
  return commands_to_copy(source, destination) <=
         std::max(kFewCommands, commands_to_copy(closed_up(destination), destination));
}

void copy(const Array& source, const Array& destination) {
  const HostArray from = in_place(source);
  const HostArray to = in_place(destination);
  if (from.data && (!to.data || !runtime::may_share_bytes(from, to))) return send(from, destination);
  if (!from.data && to.data) return fetch(source, to);
  if (!from.data && &source.storage->device() == &destination.storage->device() &&
      suits_device(source.layout, destination.layout)) {
    if (source.storage != destination.storage) return copy_on_device(source, destination);
    const Array temporary = packed_temporary(destination);
    copy_on_device(source, temporary);
    return copy_on_device(temporary, destination);
  }
  const HostArray temporary = HostArray::allocate(closed_up(destination.layout));
  fetch(source, temporary);
  send(temporary, destination);
}

bool repeats_elements(const Layout& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] == 0) return true;
  }
  return runtime::may_overlap_itself(layout);
}

}  // namespace

pyker_status pyker_array_copy(const pyker_array* destination, const pyker_array* source) {
  return guarded(__func__, [&] {
    const Array& to = required(destination, "destination").array;
    const Array& from = required(source, "source").array;
    if (from.layout.dtype != to.layout.dtype || from.layout.shape != to.layout.shape) {
      throw std::invalid_argument(
          fmt::format("the source is {} of shape {}, but the destination is {} of shape {}",
                      abi::name_of(from.layout.dtype), runtime::to_string(from.layout.shape),
                      abi::name_of(to.layout.dtype), runtime::to_string(to.layout.shape)));
    }
    if (to.is_read_only) throw std::invalid_argument("the destination is read-only");
    if (to.layout.size() == 0) return;
    if (repeats_elements(to.layout))
      throw std::invalid_argument("the destination's strides may make its elements overlap");
    copy(from, to);
  });
}
