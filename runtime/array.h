// Arrays that live on a device.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "abi/layout.h"
#include "runtime/backend.h"
#include "runtime/host_array.h"
#include "runtime/kernel_errors.h"

namespace pyker::runtime {

class Storage;

/// What will give a storage its contents, when they are first needed.
class LazyValue {
 public:
  virtual ~LazyValue() = default;

  /// Fulfils `owner`, unless that has been done.
  virtual void run() = 0;
  /// One of the storages that it reads is about to change. Afterwards it has run, or nothing needs it.
  virtual void run_before_write() = 0;

  std::weak_ptr<Storage> owner;
};

/// Another library that works on a storage's memory on its device.
class ExternalUser {
 public:
  virtual ~ExternalUser() = default;

  /// Waits for the work that it has started.
  virtual void wait() const = 0;
  /// Where CUDA has the first byte; 0 if it does not.
  virtual std::uintptr_t cuda_address() const { return 0; }
};

/// The bytes that an array and its views share. They are on one device at a time.
class Storage {
 public:
  using Readers = SmallVector<std::weak_ptr<LazyValue>, 2>;

  /// Where the bytes are. Holding one keeps that memory alive, even if the storage moves on.
  struct Place {
    const Device* device = nullptr;
    Buffer buffer;

    /// Null unless the device `has_addressable_buffers`.
    std::byte* address() const {
      return device->has_addressable_buffers ? static_cast<std::byte*>(buffer.get()) : nullptr;
    }
  };

  /// Uninitialised. Throws OutOfMemory.
  Storage(const Device& device, std::int64_t bytes);
  /// A lazy storage, which takes no memory until `definition` has run.
  Storage(const Device& device, std::int64_t bytes, std::shared_ptr<LazyValue> definition);
  /// Another library's memory, which `device` works on where it lies.
  Storage(const Device& device, std::int64_t bytes, std::shared_ptr<std::byte> borrowed);
  /// Device memory that `external` may use for as long as the storage lives.
  Storage(const Device& device, std::int64_t bytes, Buffer buffer, std::shared_ptr<ExternalUser> external);

  /// All the bytes that storages have been given in this process.
  static std::uint64_t allocated_bytes();

  std::int64_t bytes() const { return bytes_; }
  const Device& device() const;
  /// Where work on it is tried first. A move changes that only to a better kind of device, so the bytes come
  /// back from a fallback.
  const Device& home() const;
  Place place() const;
  PendingErrors& errors() { return errors_; }

  /// Moves all the bytes to `device`, unless they are there. Pending errors go with them. Throws
  /// DeviceUnable if it has external users.
  Place move_to(const Device& device);
  /// Whether the bytes are a native device's, and `device` is another that can work on them where they lie.
  bool is_within_reach_of(const Device& device) const;
  /// Gives the bytes as a buffer of `device`, and moves them unless they are within its reach. If they stay,
  /// it sets `must_wait`: the work must be over, or the buffer kept until it is, before the caller returns.
  Buffer bring_to(const Device& device, bool& must_wait);
  /// `place` has the same bytes, under another device's handle.
  void change_place(Place place);

  /// The memory, if that is addressable and someone else holds it too. It must not move then.
  std::shared_ptr<std::byte> lent_memory() const;

  /// Until `external` is gone. The storage has its contents, and no readers.
  void add_external_user(const std::shared_ptr<ExternalUser>& external);
  /// Keeps one that was added for as long as the storage lives.
  void keep_external_user(std::shared_ptr<ExternalUser> external) {
    kept_users_.push_back(std::move(external));
  }
  bool has_external_users() const;
  /// Whether anyone else may read or write it, so that work on it must be done at once.
  bool is_shared() const { return has_external_users() || lent_memory(); }
  /// To be called before its device memory is used. If it gives true, that use must be waited for.
  bool wait_for_external_users() const;
  /// As in ExternalUser.
  std::uintptr_t cuda_address() const {
    return kept_users_.empty() ? 0 : kept_users_.front()->cuda_address();
  }

  /// To be called once a write is enqueued, or done.
  void record_write();
  /// Grows with each write. While it is shared, others write without that.
  std::uint64_t write_count() const;

  // The embedder's lock guards the rest.

  /// Null once it has its contents.
  LazyValue* definition() const { return definition_.get(); }
  /// The native device on which this thread may use the bytes at once, at `address`. Null if they are
  /// elsewhere, or lazy, or if a kernel, an error or another library has first to be waited for.
  const Device* idle_native_device() const {
    const Device* device = place_.device;
    const bool is_ready = !definition_ && device->is_native() && external_users_.empty() &&
                          device->backend->is_idle() && errors_.watches.empty();
    return is_ready ? device : nullptr;
  }
  std::byte* address() const { return place_.address(); }
  /// Runs its definition, if it has one.
  void materialise();
  /// Ends its definition, and takes the contents of `result`, which is as large.
  void fulfil(Storage& result);
  /// Exchanges memory, definitions and readers with a storage that is as large.
  void swap_contents(Storage& other);

  void add_reader(const std::shared_ptr<LazyValue>& reader);
  /// Some may have expired.
  const Readers& readers() const { return readers_; }
  bool has_readers() const;
  /// Materialises it, and then its readers.
  void prepare_for_write();

 private:
  void swap_memory(Storage& other);
  /// With the mutex held.
  void update_home();

  const std::int64_t bytes_;
  PendingErrors errors_;
  mutable std::mutex mutex_;
  Place place_;
  const Device* home_ = place_.device;
  /// Until it has, a move copies nothing.
  bool has_contents_ = false;
  std::uint64_t write_count_ = 0;
  /// Set only if the memory is borrowed.
  const Device* borrower_ = nullptr;
  std::vector<std::shared_ptr<ExternalUser>> kept_users_;
  std::vector<std::weak_ptr<ExternalUser>> external_users_;
  std::shared_ptr<LazyValue> definition_;
  Readers readers_;
};

/// Whether one block copy between the two moves each element to its place, and touches nothing else.
bool is_laid_out_as(const HostArray& host, const abi::Layout& layout);

enum class Order : std::uint8_t { C, Fortran };

/// Throws as Array::allocate does.
abi::Layout layout_for_new_array(const Device& device, abi::DType dtype, abi::Shape shape, Order order);

/// A scalar that is held by value, for a device that would otherwise store it.
struct Immediate {
  const Device* device = nullptr;
  alignas(8) std::array<std::byte, 16> bytes{};
};

struct Array {
  std::shared_ptr<Storage> storage;
  abi::Layout layout;
  bool is_read_only = false;
  /// The array has rank 0, and stands for a NumPy scalar.
  bool is_scalar = false;
  /// For the embedder, which gives such an array a storage before the runtime sees it.
  Immediate immediate;

  /// Uninitialised. Throws std::invalid_argument for a negative length, and OutOfMemory.
  static Array allocate(const Device& device, abi::DType dtype, abi::Shape shape, Order order = Order::C);

  /// Zeroes the whole storage, without waiting.
  void clear_storage() const;

  /// `source` has the same shape and type. The array must be dense.
  void copy_from(const HostArray& source) const;

  /// Waits for the kernels that write the array, and raises their errors.
  void copy_to(const HostArray& destination) const;

  /// Likewise, then moves the storage to the host, unless it is addressable. It stays there while the result
  /// lives.
  HostArray lend() const;
  /// The same, for a caller that only reads, or that has prepared the storage for its writes.
  HostArray on_host() const;
};

}  // namespace pyker::runtime
