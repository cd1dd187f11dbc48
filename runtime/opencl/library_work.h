// Commands that another library, such as VkFFT, puts on a device's queue.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "runtime/array.h"
#include "runtime/opencl/backend.h"

namespace pyker::runtime::opencl {

struct LibraryOperand {
  const Array* array = nullptr;
  bool read = true;
  bool written = false;
};

/// A callback that is given each operand's whole buffer, in which the array starts at its layout's offset. It
/// runs with other threads shut out of the queue, so it must call neither the runtime nor the embedder. It
/// gives the number of kernels that it enqueued, or throws.
using EnqueueWork = std::function<int(cl_command_queue queue, std::span<const BufferHandle> buffers)>;

/// Moves the operands to `device`, and runs `enqueue` in order with all other work on
/// them. It does not wait. Throws std::invalid_argument for an operand in memory that is lent to NumPy.
void run_library_work(const Device& device, const std::string& name, std::span<const LibraryOperand> operands,
                      const EnqueueWork& enqueue);

}  // namespace pyker::runtime::opencl
