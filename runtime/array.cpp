#include "runtime/array.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "abi/formula.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/profiling.h"
#include "runtime/program.h"

namespace pyker::runtime {
namespace {

std::atomic<std::uint64_t> allocation_count{0};

Storage::Place allocate_on(const Device& device, std::int64_t bytes) {
  ++allocation_count;
  if (device.is_host()) return {&device, nullptr, allocate_host_memory(bytes)};
  // Even an empty array has room for one element, so that a kernel is always given a real buffer.
  return {&device, Queue::of(device).pool().allocate(bytes > 0 ? bytes : 8), nullptr};
}

void read_bytes(const Storage::Place& place, abi::ByteRange range, std::byte* destination) {
  if (place.buffer) {
    Queue::of(*place.device).read(place.buffer.get(), range.begin, destination, range.end - range.begin);
  } else {
    std::memcpy(destination, place.owner.get() + range.begin, range.end - range.begin);
  }
}

void write_bytes(const Storage::Place& place, abi::ByteRange range, const std::byte* source) {
  if (place.buffer) {
    Queue::of(*place.device).write(place.buffer.get(), range.begin, source, range.end - range.begin);
  } else {
    std::memcpy(place.owner.get() + range.begin, source, range.end - range.begin);
  }
}

/// In pieces, so that a move between two devices needs no whole copy on the host.
void copy_bytes(const Storage::Place& source, const Storage::Place& destination, std::int64_t bytes) {
  if (source.owner) return write_bytes(destination, {0, bytes}, source.owner.get());
  if (destination.owner) return read_bytes(source, {0, bytes}, destination.owner.get());
  constexpr std::int64_t kPiece = std::int64_t{32} << 20;
  const std::shared_ptr<std::byte> piece = allocate_host_memory(std::min(bytes, kPiece));
  for (std::int64_t begin = 0; begin < bytes; begin += kPiece) {
    const abi::ByteRange range{begin, std::min(begin + kPiece, bytes)};
    read_bytes(source, range, piece.get());
    write_bytes(destination, range, piece.get());
  }
}

/// NVIDIA's fill counts in 32 bits, and loses the device if it is too long or starts too far in. So only the
/// start of a buffer is filled, and that is copied to the rest.
void fill_with_zeros(Queue& queue, cl_mem buffer, std::int64_t bytes) {
  constexpr std::int64_t kLongestPiece = std::int64_t{1} << 30;
  // A wide pattern is faster, but a short piece is not worth a second command for its odd end.
  constexpr std::int64_t kShortPiece = std::int64_t{1} << 20;
  constexpr std::int64_t kWidestPattern = 16;
  static constexpr std::byte kZeros[kWidestPattern] = {};
  for (std::int64_t done = 0, length = 0; done < bytes; done += length) {
    length = std::min(bytes - done, kLongestPiece);
    if (length > kShortPiece) length -= length % kWidestPattern;
    const std::size_t width = std::min(length & -length, kWidestPattern);
    const cl_int status = queue.submit(std::array{buffer}, [&](cl_command_queue handle) {
      if (done >= kLongestPiece)
        return cl().EnqueueCopyBuffer(handle, buffer, buffer, 0, done, length, 0, nullptr, nullptr);
      return cl().EnqueueFillBuffer(handle, buffer, kZeros, width, done, length, 0, nullptr, nullptr);
    });
    check(status, "fill a buffer");
  }
}

/// Host memory for the extent of `layout`, with the elements at the same distances.
HostArray mirror_of(const abi::Layout& layout) {
  const abi::ByteRange extent = layout.extent();
  const std::shared_ptr<std::byte> memory = allocate_host_memory(extent.end - extent.begin);
  HostArray mirror{.data = memory.get(), .layout = layout, .owner = memory};
  mirror.layout.offset -= extent.begin;
  return mirror;
}

std::byte* lowest_byte(const HostArray& array) { return array.data + array.layout.extent().begin; }

void require_match(const HostArray& host, const abi::Layout& layout) {
  if (host.layout.dtype != layout.dtype || host.layout.shape != layout.shape) {
    throw std::invalid_argument("a copy needs arrays of one shape and dtype");
  }
}

void wait_for_writers(Storage& storage) {
  storage.settle();
  storage.wait_for_sharers();
  const Device& device = storage.device();
  raise_pending(storage.errors(), device.is_host() ? nullptr : &Queue::of(device));
  if (!device.is_host()) save_new_programs();
}

}  // namespace

bool is_laid_out_as(const HostArray& host, const abi::Layout& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != host.layout.strides[axis]) return false;
  }
  return !host.byte_swapped && is_dense(layout);
}

Storage::Storage(const Device& device, std::int64_t bytes)
    : bytes_(bytes), place_(allocate_on(device, bytes)) {}

Storage::Storage(const Device& device, std::int64_t bytes, std::shared_ptr<PendingWork> definition)
    : bytes_(bytes), place_{&device}, definition_(std::move(definition)) {}

Storage::Storage(const Device& device, std::int64_t bytes, std::shared_ptr<std::byte> borrowed)
    : bytes_(bytes),
      place_{&host_device(), nullptr, std::move(borrowed)},
      last_write_(0),
      borrower_(&device) {}

Storage::Storage(const Device& device, std::int64_t bytes, Buffer buffer, std::shared_ptr<Sharer> sharer)
    : bytes_(bytes),
      place_{&device, std::move(buffer)},
      last_write_(0),
      keeper_(std::move(sharer)),
      sharers_{keeper_} {}

std::uint64_t Storage::allocations() { return allocation_count; }

const Device& Storage::device() const {
  const std::lock_guard lock(mutex_);
  return borrower_ != nullptr ? *borrower_ : *place_.device;
}

Storage::Place Storage::place() const {
  const std::lock_guard lock(mutex_);
  return place_;
}

Storage::Place Storage::move_to(const Device& device) {
  settle();
  // The copy runs with the mutex free. If another thread moves or writes the storage meanwhile, start again.
  std::unique_lock lock(mutex_);
  while (place_.device != &device) {
    if (has_sharers()) {
      throw DeviceUnable(
          fmt::format("an array that another library shares cannot leave {} for {}: use a copy",
                      place_.device->label, device.label));
    }
    const Place source = place_;
    const std::optional<Ticket> copied_write = last_write_;
    lock.unlock();
    Place destination = allocate_on(device, bytes_);
    if (copied_write) copy_bytes(source, destination, bytes_);
    lock.lock();
    if (place_.buffer == source.buffer && place_.owner == source.owner && last_write_ == copied_write) {
      place_ = std::move(destination);
      if (last_write_) last_write_ = 0;
    }
  }
  return place_;
}

std::shared_ptr<std::byte> Storage::lent_memory() const {
  const std::lock_guard lock(mutex_);
  return borrower_ != nullptr || place_.owner.use_count() > 1 ? place_.owner : nullptr;
}

void Storage::add_sharer(const std::shared_ptr<Sharer>& sharer) {
  std::erase_if(sharers_, [](const auto& each) { return each.expired(); });
  sharers_.push_back(sharer);
}

bool Storage::has_sharers() const { return !std::ranges::all_of(sharers_, &std::weak_ptr<Sharer>::expired); }

bool Storage::wait_for_sharers() const {
  if (sharers_.empty()) return false;
  bool has_any = false;
  // A copy, since other threads run during a wait.
  for (const std::weak_ptr<Sharer>& each : std::vector(sharers_)) {
    const std::shared_ptr<Sharer> sharer = each.lock();
    if (sharer) sharer->wait();
    has_any = has_any || sharer;
  }
  return has_any;
}

void Storage::record_write(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  last_write_ = ticket;
  ++write_count_;
}

std::uint64_t Storage::write_count() const {
  const std::lock_guard lock(mutex_);
  return write_count_;
}

void Storage::settle() {
  while (const std::shared_ptr<PendingWork> work = definition_) work->run();
}

void Storage::swap_memory(Storage& other) {
  share_errors(errors_, other.errors_);
  const std::scoped_lock lock(mutex_, other.mutex_);
  std::swap(place_, other.place_);
  std::swap(last_write_, other.last_write_);
  ++write_count_;
  ++other.write_count_;
}

void Storage::fulfil(Storage& result) {
  swap_memory(result);
  definition_.reset();
}

void Storage::swap_contents(Storage& other) {
  swap_memory(other);
  std::swap(definition_, other.definition_);
  std::swap(readers_, other.readers_);
}

void Storage::add_reader(const std::shared_ptr<PendingWork>& reader) {
  if (readers_.size() == readers_.capacity()) {
    std::erase_if(readers_, [](const auto& each) { return each.expired(); });
    readers_.reserve(2 * readers_.size());  // So that the next search is as far off as this one was long.
  }
  readers_.push_back(reader);
}

bool Storage::has_readers() const {
  return !std::ranges::all_of(readers_, &std::weak_ptr<PendingWork>::expired);
}

void Storage::prepare_for_write() {
  settle();
  if (readers_.empty()) return;
  for (const std::weak_ptr<PendingWork>& reader : std::vector(readers_)) {
    if (const std::shared_ptr<PendingWork> work = reader.lock()) work->run_before_write();
  }
  std::erase_if(readers_, [](const auto& each) { return each.expired(); });
}

abi::Layout layout_for_new_array(const Device& device, abi::DType dtype, std::vector<std::int64_t> shape,
                                 Order order) {
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 0; })) {
    throw std::invalid_argument("negative dimensions are not allowed");
  }
  // Axes of length 0 aside, since the strides must be within the limit too.
  std::int64_t bytes = abi::size_of(dtype);
  for (const std::int64_t length : shape) {
    if (length > (abi::kSizeLimit - 1) / bytes) {
      throw OutOfMemory(fmt::format("cannot allocate an array of 2**48 bytes or more on {}", device.name));
    }
    bytes *= std::max<std::int64_t>(length, 1);
  }
  if (order == Order::Fortran) std::ranges::reverse(shape);
  abi::Layout layout = abi::Layout::contiguous(dtype, std::move(shape));
  if (order == Order::Fortran) {
    std::ranges::reverse(layout.shape);
    std::ranges::reverse(layout.strides);
  }
  return layout;
}

Array Array::allocate(const Device& device, abi::DType dtype, std::vector<std::int64_t> shape, Order order) {
  abi::Layout layout = layout_for_new_array(device, dtype, std::move(shape), order);
  return {std::make_shared<Storage>(device, layout.extent().end), std::move(layout)};
}

void Array::clear_storage() const {
  storage->prepare_for_write();
  const Storage::Place place = storage->place();
  const std::int64_t bytes = storage->bytes();
  if (bytes == 0) return;
  if (place.owner) {
    std::memset(place.owner.get(), 0, bytes);
    return storage->record_write(0);
  }
  Queue& queue = Queue::of(*place.device);
  const bool is_shared = storage->wait_for_sharers();
  if (place.device->is_simulator) {
    // Oclgrind would go on reporting filled bytes as unset.
    queue.write(place.buffer.get(), 0, std::vector<std::byte>(bytes).data(), bytes);
    return storage->record_write(queue.last_ticket());
  }
  if (is_profiling()) queue.finish();
  const Stopwatch stopwatch;
  fill_with_zeros(queue, place.buffer.get(), bytes);
  storage->record_write(queue.last_ticket());
  is_profiling() || is_shared ? queue.finish() : queue.flush();
  stopwatch.report(Activity::Kernel, "zeros", *place.device, bytes);
}

void Array::copy_from(const HostArray& source) const {
  require_match(source, layout);
  storage->prepare_for_write();
  storage->wait_for_sharers();
  if (layout.size() == 0) return;
  if (is_laid_out_as(source, layout)) {
    write_bytes(storage->place(), layout.extent(), lowest_byte(source));
  } else {
    const HostArray mirror = mirror_of(layout);
    {
      const BlockingSection section;
      copy_elements(source, mirror);
    }
    write_bytes(storage->place(), layout.extent(), mirror.data);
  }
  storage->record_write(0);
}

void Array::copy_to(const HostArray& destination) const {
  require_match(destination, layout);
  wait_for_writers(*storage);
  if (layout.size() == 0) return;
  if (is_laid_out_as(destination, layout)) {
    return read_bytes(storage->place(), layout.extent(), lowest_byte(destination));
  }
  const HostArray mirror = mirror_of(layout);
  read_bytes(storage->place(), layout.extent(), mirror.data);
  const BlockingSection section;
  copy_elements(mirror, destination);
}

HostArray Array::lend() const {
  storage->prepare_for_write();
  return on_host();
}

HostArray Array::on_host() const {
  wait_for_writers(*storage);
  const std::shared_ptr<std::byte> memory = storage->move_to(host_device()).owner;
  storage->record_write(0);
  return {.data = memory.get(), .layout = layout, .writable = !is_read_only, .owner = memory};
}

}  // namespace pyker::runtime
