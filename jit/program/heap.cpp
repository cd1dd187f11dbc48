#include "jit/program/heap.h"

#include <algorithm>
#include <bit>

#include "runtime/memory_pool.h"
#include "runtime/views.h"

namespace pyker::jit {
namespace {

constexpr std::int64_t kSmallBytes = std::int64_t{64} << 10;
constexpr std::int64_t kHugeBytes = std::int64_t{32} << 20;
constexpr std::int64_t kLeastBytes = 256;
constexpr std::size_t kMostSpares = 64;

/// Small arrays come in few sizes, so that those of a loop whose lengths change are used again.
std::int64_t room_for(std::int64_t bytes) {
  if (bytes > kSmallBytes) return bytes;
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max(bytes, kLeastBytes))));
}

}  // namespace

Heap::Entry& Heap::unused_entry() {
  if (unused_.empty()) return entries_.emplace_back();
  Entry* entry = unused_.back();
  unused_.pop_back();
  return *entry;
}

Heap::Handle Heap::publish(Entry& entry) const {
  if (const abi::Layout& layout = entry.array.layout; entry.array.storage && device_.is_native()) {
    if (!entry.is_own) entry.header.first_element = entry.array.storage->place().address() + layout.offset;
    const int shift = std::countr_zero(static_cast<unsigned>(abi::size_of(layout.dtype)));
    for (int axis = 0; axis < layout.rank(); ++axis)
      entry.header.strides[axis] = layout.strides[axis] >> shift;
  }
  return reinterpret_cast<std::intptr_t>(&entry) - null_address();
}

Heap::Handle Heap::add_for_good(runtime::Array array) {
  Entry& entry = entries_.emplace_back();
  entry.array = std::move(array);
  return publish(entry);
}

Heap::Handle Heap::add(runtime::Array array) {
  Entry& entry = *in_use_.emplace_back(&unused_entry());
  entry.array = std::move(array);
  return publish(entry);
}

Heap::Handle Heap::add(std::shared_ptr<void> object) {
  Entry& entry = *in_use_.emplace_back(&unused_entry());
  entry.object = std::move(object);
  return publish(entry);
}

Heap::Entry* Heap::take_spare(std::int64_t bytes) {
  const auto found = std::find_if(spares_.rbegin(), spares_.rend(), [&](const Entry* spare) {
    const std::int64_t room = spare->array.storage->bytes();
    return room >= bytes && room - bytes <= bytes / 8;
  });
  if (found == spares_.rend()) return nullptr;
  Entry* entry = *found;
  spares_.erase(std::next(found).base());
  return entry;
}

Heap::Handle Heap::allocate(abi::Layout layout, std::span<const Handle> live) {
  const std::int64_t bytes = room_for(layout.extent().end);
  // What has just died is the likeliest to be in a cache.
  Entry* entry = bytes > kSmallBytes ? nullptr : take_spare(bytes);
  if (entry == nullptr) {
    collect(live);
    entry = take_spare(bytes);
  }
  if (entry == nullptr) {
    work_.hold_lock();
    if (bytes > kSmallBytes) drop_large_spares();
    entry = &unused_entry();
    entry->array = {std::make_shared<runtime::Storage>(device_, bytes)};
    entry->header.first_element = entry->array.storage->place().address();
    entry->is_own = true;
    // Machine code writes with no word to the storage.
    if (device_.is_native()) entry->array.storage->record_write();
  }
  entry->array.layout = std::move(layout);
  return publish(*in_use_.emplace_back(entry));
}

void Heap::release(Entry& entry) {
  work_.hold_lock();
  entry.array = {};
  entry.object.reset();
  entry.is_own = false;
  unused_.push_back(&entry);
}

void Heap::collect(std::span<const Handle> live) {
  ++collections_;
  for (const Handle handle : live) at(handle).last_seen = collections_;
  std::erase_if(in_use_, [&](Entry* entry) {
    if (entry->last_seen == collections_) return false;
    if (entry->is_own && entry->array.storage.use_count() == 1) {
      spares_.push_back(entry);
    } else {
      release(*entry);
    }
    return true;
  });
  while (spares_.size() > kMostSpares) {
    release(*spares_.front());
    spares_.erase(spares_.begin());
  }
}

void Heap::drop_large_spares() {
  std::erase_if(spares_, [&](Entry* spare) {
    const bool is_large = spare->array.storage->bytes() > kSmallBytes;
    const runtime::Storage& storage = *spare->array.storage;
    // Kept in the pool beside the next array, it would raise the peak.
    if (device_.uses_cpu_cores && storage.bytes() >= kHugeBytes)
      runtime::MemoryPool::never_reuse(storage.place().buffer);
    if (is_large) release(*spare);
    return is_large;
  });
}

void Heap::keep_only(std::span<const Handle> live) {
  collect(live);
  drop_large_spares();
}

runtime::Array Heap::view(const abi::ValueForm& form, const std::int64_t* words) const {
  const runtime::Array& whole = at(*words++).array;
  runtime::Array part{whole.storage, {form.type.dtype, whole.layout.offset}, whole.is_read_only};
  abi::Layout& layout = part.layout;
  if (form.type.dtype != whole.layout.dtype)
    layout.offset += std::int64_t{form.part} * abi::size_of(form.type.dtype);
  for (const std::int64_t stride : whole.layout.strides) layout.offset += *words++ * stride;
  for (const int axis : form.axes) {
    layout.shape.push_back(words[0]);
    // The step of a short slice may be any number.
    const std::int64_t step = words[0] > 1 ? words[1] : 1;
    layout.strides.push_back(axis < 0 ? 0 : whole.layout.strides[axis] * step);
    words += 2;
  }
  if (layout.size() == 0) layout.offset = whole.layout.offset;
  return part;
}

abi::Layout layout_for(const abi::ValueForm& form, std::span<const std::int64_t> lengths) {
  if (std::ranges::any_of(lengths, [](std::int64_t length) { return length < 0; }))
    throw std::invalid_argument("negative dimensions are not allowed");
  runtime::Axes slowest_first(lengths.size());
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    slowest_first[lengths.size() - form.order[axis]] = static_cast<int>(axis);
  return runtime::dense_layout(form.type.dtype, {lengths.begin(), lengths.end()}, slowest_first);
}

}  // namespace pyker::jit
