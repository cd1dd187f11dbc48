#include "runtime/launch/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "runtime/embedder.h"

namespace pyker::runtime {
namespace {

bool is_same_view(const HostArray& first, const HostArray& second) {
  return first.data + first.layout.offset == second.data + second.layout.offset &&
         first.byte_swapped == second.byte_swapped && first.layout.dtype == second.layout.dtype &&
         first.layout.shape == second.layout.shape && first.layout.strides == second.layout.strides;
}

/// NumPy leaves any stride on an axis of length 1. This makes it one that a kernel can be given.
void normalise_strides(abi::Layout& layout) {
  const int bytes = abi::size_of(layout.dtype);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::int64_t& stride = layout.strides[axis];
    if (layout.shape[axis] <= 1 && (stride % bytes != 0 || stride <= 0 || stride >= abi::kSizeLimit)) {
      stride = bytes;
    }
  }
}

/// Notices a large array that is uploaded at call after call. True once in the life of the process.
bool is_uploaded_too_often(abi::ByteRange addresses) {
  constexpr std::int64_t kLargeBytes = std::int64_t{8} << 20;
  constexpr int kTooOften = 8;
  struct Upload {
    std::int64_t address = 0;
    std::int64_t bytes = 0;
    int count = 0;
  };
  static std::mutex mutex;
  static std::array<Upload, 16> recent;
  static std::size_t oldest = 0;
  static bool warned = false;

  if (addresses.length() < kLargeBytes) return false;
  const std::lock_guard lock(mutex);
  if (warned) return false;
  for (Upload& upload : recent) {
    if (upload.address == addresses.begin && upload.bytes == addresses.length()) {
      warned = ++upload.count == kTooOften;
      return warned;
    }
  }
  recent[oldest++ % recent.size()] = {addresses.begin, addresses.length(), 1};
  return false;
}

}  // namespace

Staging::Staging(const Device& device, std::span<Request> requests) : device_(device) {
  views_.reserve(requests.size());
  for (Request& request : requests) add_view(request);
  mark_aliased_views();
  for (View& view : views_) view.packed = view.used && should_pack(view);
  assign_regions();
}

void Staging::add_view(Request& request) {
  const abi::Argument& use = *request.use;
  if (use.written && !request.array.writable) {
    throw std::invalid_argument(fmt::format("the kernel writes to '{}', which is read-only", use.name));
  }
  const auto too_long = [](std::int64_t length) { return length >= abi::kSizeLimit; };
  if (too_long(request.array.layout.size()) || std::ranges::any_of(request.array.layout.shape, too_long))
    throw std::invalid_argument(fmt::format("'{}' has 2**48 elements or more, which is too many", use.name));
  normalise_strides(request.array.layout);
  const bool has_elements = request.array.layout.size() > 0;
  auto view =
      std::ranges::find_if(views_, [&](const View& old) { return is_same_view(old.array, request.array); });
  if (view == views_.end()) view = views_.insert(view, {std::move(request.array), &use.name});
  view->used = view->used || (has_elements && (use.read || use.written));
  view->written = view->written || (has_elements && use.written);
  view_of_.push_back(view - views_.begin());
}

void Staging::mark_aliased_views() {
  for (auto first = views_.begin(); first != views_.end(); ++first) {
    for (auto second = views_.begin(); second != first; ++second) {
      if (!first->used || !second->used || !(first->written || second->written)) continue;
      if (!may_share_bytes(first->array, second->array)) continue;
      const bool one_type = first->array.layout.dtype == second->array.layout.dtype;
      if (one_type && first->array.is_regular() && second->array.is_regular()) {
        first->aliased = second->aliased = true;
      } else if (shares_bytes(first->array, second->array)) {
        throw std::invalid_argument(fmt::format(
            "'{}' and '{}' share memory that the kernel writes, but {}. Pass a copy of one of them",
            *second->name, *first->name,
            one_type ? "one is unaligned or byte-swapped" : "their dtypes differ"));
      }
    }
  }
}

bool Staging::should_pack(const View& view) const {
  const abi::Layout& layout = view.array.layout;
  const bool is_regular = view.array.is_regular();
  const std::int64_t span = layout.extent().length();
  if (is_regular && (view.aliased || (device_.shares_host_memory && span <= device_.max_buffer_bytes)))
    return false;
  // In a packed copy, a write to one element would not reach the others that share its bytes.
  if (view.written && may_overlap_itself(layout)) {
    if (is_regular) return false;
    throw std::invalid_argument(fmt::format(
        "the kernel writes to '{}', which overlaps itself and is unaligned or byte-swapped", *view.name));
  }
  constexpr std::int64_t kNegligibleGapBytes = 4096;
  return !is_regular || span > 2 * packed_layout(layout).extent().length() + kNegligibleGapBytes;
}

void Staging::assign_regions() {
  SmallVector<View*, 8> in_place;
  for (View& view : views_) {
    if (view.used && !view.packed) {
      in_place.push_back(&view);
      continue;
    }
    view.device_layout = packed_layout(view.array.layout);
    normalise_strides(view.device_layout);
    view.region = regions_.size();
    regions_.push_back({.bytes = view.used ? view.device_layout.extent().end : 0, .written = view.written});
  }

  std::ranges::sort(in_place, {}, [](const View* view) { return view->array.addresses().begin; });
  for (auto next = in_place.begin(); next != in_place.end();) {
    abi::ByteRange addresses = (*next)->array.addresses();
    const auto first = next;
    for (; next != in_place.end() && (*next)->array.addresses().begin < addresses.end; ++next) {
      addresses.end = std::max(addresses.end, (*next)->array.addresses().end);
    }
    add_shared_region({first, next}, addresses);
  }
}

void Staging::add_shared_region(std::span<View* const> members, abi::ByteRange addresses) {
  Region region;
  for (const View* view : members) {
    region.padding = std::max(region.padding, addresses.begin % abi::size_of(view->array.layout.dtype));
    region.written = region.written || view->written;
  }
  if (region.written && device_.shares_host_memory)
    region.padding = std::max(region.padding, addresses.begin % kAtomicWord);
  // Code that was tuned for a GPU takes a buffer to be aligned for vectors, as a GPU's always is.
  constexpr std::int64_t kVectorBytes = 16;
  if (device_.shares_host_memory && !device_.quirks.may_copy_host_memory)
    region.padding = addresses.begin % kVectorBytes;
  region.start = members.front()->array.lowest_byte() - region.padding;
  region.bytes = region.padding + addresses.length();
  for (View* view : members) {
    view->region = regions_.size();
    view->device_layout = view->array.layout;
    view->device_layout.offset += view->array.data - region.start;
  }
  regions_.push_back(std::move(region));
}

HostArray Staging::packed_array(const View& view) const {
  return {.data = regions_[view.region].start, .layout = view.device_layout};
}

void Staging::create_buffer(Backend& backend, Region& region) const {
  if (region.bytes == 0) {
    region.buffer = backend.allocate(8);
  } else if (device_.shares_host_memory) {
    region.buffer = backend.wrap(region.start, region.bytes, region.written);
  } else {
    region.buffer = backend.allocate(region.bytes);
  }
}

void Staging::send(Backend& backend) {
  for (const View& view : views_) {
    Region& region = regions_[view.region];
    if (view.used && !device_.shares_host_memory && is_uploaded_too_often(view.array.addresses())) {
      embedder().warn(Warning::Performance,
                      fmt::format("the NumPy array '{}' is copied to {} at every call. Keep it there with "
                                  "pk.asarray, and fetch the result with get()",
                                  *view.name, device_.name));
    }
    if (!view.packed) continue;
    region.packed_copy = allocate_host_memory(region.bytes);
    region.start = region.packed_copy.get();
    const BlockingSection section;
    copy_elements(view.array, packed_array(view));
  }
  for (Region& region : regions_) create_buffer(backend, region);
  if (device_.shares_host_memory) return;
  // Written arrays too, since the kernel may leave some of their elements alone.
  for (const Region& region : regions_) {
    backend.copy(CopyDirection::ToDevice, region.buffer.get(), region.padding, region.start + region.padding,
                 region.bytes - region.padding);
  }
}

void Staging::request_results(Backend& backend) {
  for (const Region& region : regions_) {
    if (device_.shares_host_memory && region.written) backend.write_back(region.buffer.get(), region.bytes);
  }
}

void Staging::receive(Backend& backend) {
  for (const View& view : views_) {
    if (!view.written || (device_.shares_host_memory && !view.packed)) continue;
    const Region& region = regions_[view.region];
    const abi::ByteRange extent = view.device_layout.extent();
    if (!view.packed && is_dense(view.device_layout)) {
      backend.copy(CopyDirection::ToHost, region.buffer.get(), extent.begin, region.start + extent.begin,
                   extent.length());
      continue;
    }
    // By way of a copy, since the bytes between the elements may be another thread's to change.
    const HostArray result = view.packed ? packed_array(view) : HostArray::allocate(view.device_layout);
    if (!device_.shares_host_memory)
      backend.copy(CopyDirection::ToHost, region.buffer.get(), extent.begin, result.data, extent.length());
    const BlockingSection section;
    copy_elements(result, view.array);
  }
}

}  // namespace pyker::runtime
