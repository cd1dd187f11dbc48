// Brings the host arrays of one launch to the device, and what the kernel wrote back again.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/backend.h"
#include "runtime/host_array.h"

namespace pyker::runtime {

class Staging {
 public:
  struct Request {
    HostArray array;
    const abi::Argument* use = nullptr;
  };

  /// Decides which arrays share a buffer and which are packed; touches neither them nor the device.
  /// It empties the requests. Throws std::invalid_argument if the kernel could not give Python's answer on
  /// these arrays.
  Staging(const Device& device, std::span<Request> requests);

  /// The layout of the request numbered `index` in its buffer, a token for that buffer, and the buffer.
  const abi::Layout& layout(std::size_t index) const { return views_[view_of_[index]].device_layout; }
  const void* identity(std::size_t index) const { return &regions_[views_[view_of_[index]].region]; }
  BufferHandle buffer(std::size_t index) const {
    return regions_[views_[view_of_[index]].region].buffer.get();
  }

  /// Before the kernel.
  void send(Backend& backend);
  /// Once the kernel is enqueued. Does not wait.
  void request_results(Backend& backend);
  /// Once the device has finished.
  void receive(Backend& backend);

 private:
  /// One array, however many times it is passed.
  struct View {
    HostArray array;
    const std::string* name = nullptr;
    bool used = false;
    bool written = false;
    /// The view must lie in its buffer as it does in memory, since it may meet an array that is written.
    bool aliased = false;
    bool packed = false;
    std::size_t region = 0;
    abi::Layout device_layout;
  };

  /// The host memory that one buffer stands for. It has no bytes if the kernel never touches the buffer.
  struct Region {
    std::byte* start = nullptr;
    /// The elements lie between `padding` and `bytes`; the padding keeps the widest of them aligned.
    std::int64_t padding = 0;
    std::int64_t bytes = 0;
    bool written = false;
    std::shared_ptr<std::byte> packed_copy;
    Buffer buffer;
  };

  void add_view(Request& request);
  void mark_aliased_views();
  bool should_pack(const View& view) const;
  void assign_regions();
  void add_shared_region(std::span<View* const> members, abi::ByteRange addresses);
  void create_buffer(Backend& backend, Region& region) const;
  HostArray packed_array(const View& view) const;

  const Device& device_;
  SmallVector<View, 4> views_;
  SmallVector<std::size_t, 8> view_of_;
  SmallVector<Region, 4> regions_;
};

}  // namespace pyker::runtime
