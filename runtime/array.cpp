#include "runtime/array.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "abi/formula.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/program.h"

namespace pyker::runtime {
namespace {

std::atomic<std::uint64_t> bytes_so_far{0};

Storage::Place allocate_on(const Device& device, std::int64_t bytes) {
  // Even an empty array has room for one element, so that a kernel is always given a real buffer.
  Storage::Place place{&device, backend_of(device).allocate(bytes > 0 ? bytes : 8)};
  bytes_so_far += bytes;
  return place;
}

void copy(CopyDirection direction, const Storage::Place& place, abi::ByteRange range, std::byte* memory) {
  backend_of(*place.device).copy(direction, place.buffer.get(), range.begin, memory, range.length());
}

/// In chunks, so that a move between two devices needs no whole copy on the host.
void copy_bytes(const Storage::Place& source, const Storage::Place& destination, std::int64_t bytes) {
  if (source.address()) return copy(CopyDirection::ToDevice, destination, {0, bytes}, source.address());
  if (destination.address()) return copy(CopyDirection::ToHost, source, {0, bytes}, destination.address());
  constexpr std::int64_t kChunk = std::int64_t{32} << 20;
  const std::shared_ptr<std::byte> chunk = allocate_host_memory(std::min(bytes, kChunk));
  for (std::int64_t begin = 0; begin < bytes; begin += kChunk) {
    const abi::ByteRange range{begin, std::min(begin + kChunk, bytes)};
    copy(CopyDirection::ToHost, source, range, chunk.get());
    copy(CopyDirection::ToDevice, destination, range, chunk.get());
  }
}

void require_match(const HostArray& host, const abi::Layout& layout) {
  if (host.layout.dtype != layout.dtype || host.layout.shape != layout.shape) {
    throw std::invalid_argument("a copy needs arrays of one shape and dtype");
  }
}

void wait_for_writers(Storage& storage) {
  storage.materialise();
  storage.wait_for_external_users();
  const Device& device = storage.device();
  raise_pending(storage.errors(), &backend_of(device));
  if (device.runs_compiled_code) save_new_programs();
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

Storage::Storage(const Device& device, std::int64_t bytes, std::shared_ptr<LazyValue> definition)
    : bytes_(bytes), place_{&device}, definition_(std::move(definition)) {}

Storage::Storage(const Device& device, std::int64_t bytes, std::shared_ptr<std::byte> borrowed)
    : bytes_(bytes), place_{&host_device(), std::move(borrowed)}, has_contents_(true), borrower_(&device) {}

Storage::Storage(const Device& device, std::int64_t bytes, Buffer buffer,
                 std::shared_ptr<ExternalUser> external)
    : bytes_(bytes),
      place_{&device, std::move(buffer)},
      has_contents_(true),
      kept_users_{std::move(external)},
      external_users_{kept_users_.front()} {}

std::uint64_t Storage::allocated_bytes() { return bytes_so_far; }

const Device& Storage::device() const {
  const std::lock_guard lock(mutex_);
  return borrower_ != nullptr ? *borrower_ : *place_.device;
}

const Device& Storage::home() const {
  const std::lock_guard lock(mutex_);
  return borrower_ != nullptr ? *borrower_ : *home_;
}

void Storage::update_home() {
  if (place_.device->kind < home_->kind) home_ = place_.device;
}

Storage::Place Storage::place() const {
  const std::lock_guard lock(mutex_);
  return place_;
}

Storage::Place Storage::move_to(const Device& device) {
  materialise();
  // The copy runs with the mutex free. If another thread moves or writes the storage meanwhile, start again.
  std::unique_lock lock(mutex_);
  while (place_.device != &device) {
    if (has_external_users()) {
      throw DeviceUnable(
          fmt::format("an array that another library shares cannot leave {} for {}: use a copy",
                      place_.device->label, device.label));
    }
    const Place source = place_;
    const std::uint64_t writes = write_count_;
    const bool has_contents = has_contents_;
    lock.unlock();
    Place destination = allocate_on(device, bytes_);
    if (has_contents) copy_bytes(source, destination, bytes_);
    lock.lock();
    if (place_.buffer == source.buffer && write_count_ == writes) place_ = std::move(destination);
  }
  update_home();
  return place_;
}

bool Storage::is_within_reach_of(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return place_.device != &device && place_.device->is_native() && device.runs_compiled_code &&
         device.shares_host_memory && !device.quirks.may_copy_host_memory;
}

Buffer Storage::bring_to(const Device& device, bool& must_wait) {
  materialise();
  if (!is_within_reach_of(device)) return move_to(device).buffer;
  must_wait = true;
  const Place source = place();
  source.device->backend->finish();
  const Buffer wrapped = backend_of(device).wrap(source.address(), std::max<std::int64_t>(bytes_, 8), true);
  return {std::make_shared<std::pair<Buffer, Buffer>>(source.buffer, wrapped), wrapped.get()};
}

void Storage::change_place(Place place) {
  const std::lock_guard lock(mutex_);
  place_ = std::move(place);
  home_ = place_.device;
}

std::shared_ptr<std::byte> Storage::lent_memory() const {
  const std::lock_guard lock(mutex_);
  const bool is_lent = place_.address() != nullptr && (borrower_ != nullptr || place_.buffer.use_count() > 1);
  return is_lent ? std::static_pointer_cast<std::byte>(place_.buffer) : nullptr;
}

void Storage::add_external_user(const std::shared_ptr<ExternalUser>& external) {
  std::erase_if(external_users_, [](const auto& each) { return each.expired(); });
  external_users_.push_back(external);
}

bool Storage::has_external_users() const {
  return !std::ranges::all_of(external_users_, &std::weak_ptr<ExternalUser>::expired);
}

bool Storage::wait_for_external_users() const {
  if (external_users_.empty()) return false;
  bool has_any = false;
  // A copy, since other threads run during a wait.
  for (const std::weak_ptr<ExternalUser>& each : std::vector(external_users_)) {
    const std::shared_ptr<ExternalUser> external = each.lock();
    if (external) external->wait();
    has_any = has_any || external;
  }
  return has_any;
}

void Storage::record_write() {
  const std::lock_guard lock(mutex_);
  has_contents_ = true;
  ++write_count_;
}

std::uint64_t Storage::write_count() const {
  const std::lock_guard lock(mutex_);
  return write_count_;
}

void Storage::materialise() {
  while (const std::shared_ptr<LazyValue> work = definition_) work->run();
}

void Storage::swap_memory(Storage& other) {
  share_errors(errors_, other.errors_);
  const std::scoped_lock lock(mutex_, other.mutex_);
  std::swap(place_, other.place_);
  update_home();
  other.update_home();
  std::swap(has_contents_, other.has_contents_);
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

void Storage::add_reader(const std::shared_ptr<LazyValue>& reader) {
  if (readers_.size() == readers_.capacity()) {
    erase_if(readers_, [](const auto& each) { return each.expired(); });
    readers_.reserve(2 * readers_.size());  // So that the next search is as far off as this one was long.
  }
  readers_.push_back(reader);
}

bool Storage::has_readers() const {
  return !std::ranges::all_of(readers_, &std::weak_ptr<LazyValue>::expired);
}

void Storage::prepare_for_write() {
  materialise();
  if (readers_.empty()) return;
  for (const std::weak_ptr<LazyValue>& reader : Readers(readers_)) {
    if (const std::shared_ptr<LazyValue> work = reader.lock()) work->run_before_write();
  }
  erase_if(readers_, [](const auto& each) { return each.expired(); });
}

abi::Layout layout_for_new_array(const Device& device, abi::DType dtype, abi::Shape shape, Order order) {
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

Array Array::allocate(const Device& device, abi::DType dtype, abi::Shape shape, Order order) {
  abi::Layout layout = layout_for_new_array(device, dtype, std::move(shape), order);
  return {std::make_shared<Storage>(device, layout.extent().end), std::move(layout)};
}

void Array::clear_storage() const {
  storage->prepare_for_write();
  const Storage::Place place = storage->place();
  if (storage->bytes() == 0) return;
  Backend& backend = backend_of(*place.device);
  const bool is_shared = storage->wait_for_external_users();
  backend.fill_with_zeros(place.buffer.get(), storage->bytes());
  storage->record_write();
  is_shared ? backend.finish() : backend.flush();
}

void Array::copy_from(const HostArray& source) const {
  require_match(source, layout);
  storage->prepare_for_write();
  storage->wait_for_external_users();
  if (layout.size() == 0) return;
  if (is_laid_out_as(source, layout)) {
    copy(CopyDirection::ToDevice, storage->place(), layout.extent(), source.lowest_byte());
  } else {
    const HostArray mirror = HostArray::allocate(layout);
    {
      const BlockingSection section;
      copy_elements(source, mirror);
    }
    copy(CopyDirection::ToDevice, storage->place(), layout.extent(), mirror.data);
  }
  storage->record_write();
}

void Array::copy_to(const HostArray& destination) const {
  require_match(destination, layout);
  wait_for_writers(*storage);
  if (layout.size() == 0) return;
  if (is_laid_out_as(destination, layout)) {
    return copy(CopyDirection::ToHost, storage->place(), layout.extent(), destination.lowest_byte());
  }
  const HostArray mirror = HostArray::allocate(layout);
  copy(CopyDirection::ToHost, storage->place(), layout.extent(), mirror.data);
  const BlockingSection section;
  copy_elements(mirror, destination);
}

HostArray Array::lend() const {
  storage->prepare_for_write();
  return on_host();
}

HostArray Array::on_host() const {
  wait_for_writers(*storage);
  Storage::Place place = storage->place();
  if (place.address() == nullptr) place = storage->move_to(host_device());
  storage->record_write();
  return {.data = place.address(), .layout = layout, .writable = !is_read_only, .owner = place.buffer};
}

}  // namespace pyker::runtime
