// Large copies between a device and ordinary host memory.
//
// A driver moves such memory through a small pinned area of its own, on one thread, at a fraction of the
// link's speed. Here several threads each have an area, so that some fill theirs while another's is on its
// way.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/backend.h"
#include "runtime/opencl/api.h"

namespace pyker::runtime::opencl {

struct PinnedArea {
  Owned<cl_mem> buffer;
  std::byte* memory = nullptr;
};

/// Waits for `queue`. The area is of use only if `status` is left at CL_SUCCESS.
PinnedArea pin_area(cl_context context, cl_command_queue queue, std::size_t bytes, cl_int& status);

/// `memory` is written only for CopyDirection::ToHost.
cl_int enqueue_copy(cl_command_queue queue, CopyDirection direction, BufferHandle buffer, std::int64_t offset,
                    void* memory, std::int64_t bytes, bool blocks);

/// Guarded by its back end's mutex.
class PinnedCopier {
 public:
  /// Waits for the copy, and gives its status.
  cl_int copy(cl_context context, cl_command_queue queue, CopyDirection direction, BufferHandle buffer,
              std::int64_t offset, std::byte* memory, std::int64_t bytes);

 private:
  std::vector<PinnedArea> areas_;
};

}  // namespace pyker::runtime::opencl
