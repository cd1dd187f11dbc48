// Arrays that live on a device.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "abi/layout.h"
#include "runtime/device.h"
#include "runtime/host_array.h"
#include "runtime/kernel_errors.h"
#include "runtime/memory_pool.h"
#include "runtime/queue.h"

namespace pyker::runtime {

/// The bytes that an array and its views share. They are on one device at a time.
class Storage {
 public:
  /// Where the bytes are. Holding one keeps that memory alive, even if the storage moves on.
  struct Place {
    const Device* device = nullptr;
    Buffer buffer;                     // On an OpenCL device.
    std::shared_ptr<std::byte> owner;  // On the host.
  };

  /// Uninitialised. Throws OutOfMemory.
  Storage(const Device& device, std::int64_t bytes);

  std::int64_t bytes() const { return bytes_; }
  const Device& device() const;
  Place place() const;
  PendingErrors& errors() { return errors_; }

  /// Moves all the bytes to `device`, unless they are there. Pending errors go with them.
  Place move_to(const Device& device);

  /// Its memory, if that is on the host and someone else holds it too. It must not move then.
  std::shared_ptr<std::byte> lent_memory() const;

  /// The command numbered `ticket` on its device writes to it; 0 for a write that is over.
  void record_write(Ticket ticket);

 private:
  const std::int64_t bytes_;
  PendingErrors errors_;
  mutable std::mutex mutex_;
  Place place_;
  /// Empty while the contents are undefined.
  std::optional<Ticket> last_write_;
};

enum class Order : std::uint8_t { C, Fortran };

struct Array {
  std::shared_ptr<Storage> storage;
  abi::Layout layout;

  /// Uninitialised. Throws std::invalid_argument for a negative length, and OutOfMemory.
  static Array allocate(const Device& device, abi::DType dtype, std::vector<std::int64_t> shape,
                        Order order = Order::C);

  /// Zeroes the whole storage, without waiting.
  void clear_storage() const;

  /// `source` has the same shape and type. The array must be dense.
  void copy_from(const HostArray& source) const;

  /// Waits for the kernels that write the array, and raises their errors.
  void copy_to(const HostArray& destination) const;

  /// Likewise, then moves the storage to the host. It stays there while the result lives.
  HostArray lend() const;
};

}  // namespace pyker::runtime
