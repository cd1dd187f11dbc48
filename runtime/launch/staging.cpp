#include "runtime/launch/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "runtime/embedder.h"
#include "runtime/opencl/backend.h"

namespace pyker::runtime {
namespace {

std::int64_t length_of(abi::ByteRange range) { return range.end - range.begin; }

/// Whether its driver is known never to copy the memory that it is lent.
bool works_in_place(const Device& device) {
  return device.shares_host_memory && device.platform == "Portable Computing Language";
}

bool is_same_view(const HostArray& first, const HostArray& second) {
  return first.data + first.layout.offset == second.data + second.layout.offset &&
         first.byte_swapped == second.byte_swapped && first.layout.dtype == second.layout.dtype &&
         first.layout.shape == second.layout.shape && first.layout.strides == second.layout.strides;
}

/// NumPy leaves any stride on an axis of length 1. This makes it one that a kernel can be given.
void tidy_strides(abi::Layout& layout) {
  const int bytes = abi::size_of(layout.dtype);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::int64_t& stride = layout.strides[axis];
    if (layout.shape[axis] <= 1 && (stride % bytes != 0 || stride <= 0 || stride >= abi::kSizeLimit)) {
      stride = bytes;
    }
  }
}

void require_within_limits(const abi::Layout& layout, const std::string& name) {
  const auto too_long = [](std::int64_t length) { return length >= abi::kSizeLimit; };
  if (too_long(layout.size()) || std::ranges::any_of(layout.shape, too_long)) {
    throw std::invalid_argument(fmt::format("'{}' has 2**48 elements or more, which is too many", name));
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

  if (length_of(addresses) < kLargeBytes) return false;
  const std::lock_guard lock(mutex);
  if (warned) return false;
  for (Upload& upload : recent) {
    if (upload.address == addresses.begin && upload.bytes == length_of(addresses)) {
      warned = ++upload.count == kTooOften;
      return warned;
    }
  }
  recent[oldest++ % recent.size()] = {addresses.begin, length_of(addresses), 1};
  return false;
}

}  // namespace

Staging::Staging(const Device& device, std::vector<Request> requests) : device_(device) {
  views_.reserve(requests.size());
  for (Request& request : requests) add_view(std::move(request));
  tie_overlapping_views();
  for (View& view : views_) view.packed = view.used && should_pack(view);
  assign_regions();
}

void Staging::add_view(Request request) {
  const abi::Argument& use = *request.use;
  if (use.written && !request.array.writable) {
    throw std::invalid_argument(fmt::format("the kernel writes to '{}', which is read-only", use.name));
  }
  require_within_limits(request.array.layout, use.name);
  tidy_strides(request.array.layout);
  const bool has_elements = request.array.layout.size() > 0;
  auto view =
      std::ranges::find_if(views_, [&](const View& old) { return is_same_view(old.array, request.array); });
  if (view == views_.end()) view = views_.insert(view, {std::move(request.array), &use.name});
  view->used = view->used || (has_elements && (use.read || use.written));
  view->written = view->written || (has_elements && use.written);
  view_of_.push_back(view - views_.begin());
}

void Staging::tie_overlapping_views() {
  for (auto first = views_.begin(); first != views_.end(); ++first) {
    for (auto second = views_.begin(); second != first; ++second) {
      if (!first->used || !second->used || !(first->written || second->written)) continue;
      if (!may_share_bytes(first->array, second->array)) continue;
      const bool one_type = first->array.layout.dtype == second->array.layout.dtype;
      if (one_type && first->array.is_regular() && second->array.is_regular()) {
        first->tied = second->tied = true;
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
  const std::int64_t span = length_of(layout.extent());
  if (is_regular && (view.tied || (device_.shares_host_memory && span <= device_.max_buffer_bytes)))
    return false;
  // In a packed copy, a write to one element would not reach the others that share its bytes.
  if (view.written && may_overlap_itself(layout)) {
    if (is_regular) return false;
    throw std::invalid_argument(fmt::format(
        "the kernel writes to '{}', which overlaps itself and is unaligned or byte-swapped", *view.name));
  }
  constexpr std::int64_t kNegligibleGapBytes = 4096;
  return !is_regular || span > 2 * length_of(packed_layout(layout).extent()) + kNegligibleGapBytes;
}

void Staging::assign_regions() {
  std::vector<View*> in_place;
  for (View& view : views_) {
    if (view.used && !view.packed) {
      in_place.push_back(&view);
      continue;
    }
    view.device_layout = packed_layout(view.array.layout);
    tidy_strides(view.device_layout);
    view.region = regions_.size();
    regions_.push_back({.bytes = view.used ? view.device_layout.extent().end : 0, .written = view.written});
  }

  std::ranges::sort(in_place, {}, [](const View* view) { return view->array.addresses().begin; });
  for (auto next = in_place.begin(); next != in_place.end();) {
    abi::ByteRange addresses = (*next)->array.addresses();
    std::vector<View*> members;
    for (; next != in_place.end() && (*next)->array.addresses().begin < addresses.end; ++next) {
      addresses.end = std::max(addresses.end, (*next)->array.addresses().end);
      members.push_back(*next);
    }
    add_shared_region(members, addresses);
  }
}

void Staging::add_shared_region(const std::vector<View*>& members, abi::ByteRange addresses) {
  Region region;
  for (const View* view : members) {
    region.padding = std::max(region.padding, addresses.begin % abi::size_of(view->array.layout.dtype));
    region.written = region.written || view->written;
  }
  if (region.written && device_.shares_host_memory)
    region.padding = std::max(region.padding, addresses.begin % kAtomicWord);
  // Code that was tuned for a GPU takes a buffer to be aligned for vectors, as a GPU's always is.
  constexpr std::int64_t kVectorBytes = 16;
  if (works_in_place(device_)) region.padding = addresses.begin % kVectorBytes;
  const HostArray& lowest = members.front()->array;
  region.start = lowest.data + lowest.layout.extent().begin - region.padding;
  region.bytes = region.padding + length_of(addresses);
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

void Staging::create_buffer(Queue& queue, Region& region) const {
  if (region.bytes == 0) {
    region.buffer = queue.pool().allocate(8);
  } else if (device_.shares_host_memory) {
    const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (region.written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
    cl_int status = CL_SUCCESS;
    const std::int64_t bytes = region.written ? in_whole_words(region.bytes) : region.bytes;
    region.buffer = Owned<cl_mem>(cl().CreateBuffer(queue.context(), flags, bytes, region.start, &status));
    check(status, "share an array with the device");
  } else {
    region.buffer = queue.pool().allocate(region.bytes);
  }
}

void Staging::send(Queue& queue) {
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
  for (Region& region : regions_) create_buffer(queue, region);
  if (device_.shares_host_memory) return;
  // Written arrays too, since the kernel may leave some of their elements alone.
  for (const Region& region : regions_) {
    queue.write(region.buffer.get(), region.padding, region.start + region.padding,
                region.bytes - region.padding);
  }
}

void Staging::request_results(Queue& queue) {
  // Mapping writes back any copy that the driver has made.
  if (!device_.shares_host_memory || works_in_place(device_)) return;
  for (const Region& region : regions_) {
    if (!region.written) continue;
    const cl_int mapped = queue.submit(std::array{region.buffer.get()}, [&](cl_command_queue handle) {
      cl_int status = CL_SUCCESS;
      void* memory = cl().EnqueueMapBuffer(handle, region.buffer.get(), CL_FALSE, CL_MAP_READ, 0,
                                           region.bytes, 0, nullptr, nullptr, &status);
      if (status != CL_SUCCESS) return status;
      return cl().EnqueueUnmapMemObject(handle, region.buffer.get(), memory, 0, nullptr, nullptr);
    });
    check(mapped, "map a shared array");
  }
}

void Staging::receive(Queue& queue) {
  for (const View& view : views_) {
    if (!view.written || (device_.shares_host_memory && !view.packed)) continue;
    const Region& region = regions_[view.region];
    const abi::ByteRange extent = view.device_layout.extent();
    if (!view.packed && is_dense(view.device_layout)) {
      queue.read(region.buffer.get(), extent.begin, region.start + extent.begin, length_of(extent));
      continue;
    }
    // By way of a copy, since the bytes between the elements may be another thread's to change.
    const std::shared_ptr<std::byte> copy =
        view.packed ? region.packed_copy : allocate_host_memory(length_of(extent));
    if (!device_.shares_host_memory)
      queue.read(region.buffer.get(), extent.begin, copy.get(), length_of(extent));
    HostArray result{.data = copy.get(), .layout = view.device_layout};
    result.layout.offset -= extent.begin;
    const BlockingSection section;
    copy_elements(result, view.array);
  }
}

}  // namespace pyker::runtime
