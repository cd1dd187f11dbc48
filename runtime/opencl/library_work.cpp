#include "runtime/opencl/library_work.h"

#include <stdexcept>

#include "runtime/profiling.h"
#include "runtime/stats.h"

namespace pyker::runtime::opencl {

void run_library_work(const Device& device, const std::string& name, std::span<const LibraryOperand> operands,
                      const EnqueueWork& enqueue) {
  OpenCLBackend& backend = OpenCLBackend::of(device);
  for (const auto& [array, read, written] : operands) {
    if (array->storage->lent_memory())
      throw std::invalid_argument(name + " needs arrays in the device's own memory");
    if (written && array->is_read_only) throw std::invalid_argument(name + " writes to a read-only array");
    if (written) array->storage->prepare_for_write();
  }
  std::vector<Buffer> held;
  std::vector<BufferHandle> buffers;
  std::vector<PendingErrors*> inputs;
  std::vector<PendingErrors*> outputs;
  std::int64_t bytes = 0;
  bool is_shared = false;
  for (const auto& [array, read, written] : operands) {
    buffers.push_back(held.emplace_back(array->storage->bring_to(device, is_shared)).get());
    is_shared = array->storage->wait_for_external_users() || is_shared;
    if (read) inputs.push_back(&array->storage->errors());
    if (written) outputs.push_back(&array->storage->errors());
    bytes += (static_cast<int>(read) + static_cast<int>(written)) * array->layout.size() *
             abi::size_of(array->layout.dtype);
  }
  if (is_profiling()) backend.finish();
  const Stopwatch stopwatch;
  {
    static const auto& cannot_fail = *new std::shared_ptr<const abi::EntryPoint>(new abi::EntryPoint);
    const WatchedLaunch watched(backend, cannot_fail, inputs, outputs);
    backend.submit(buffers, [&](cl_command_queue handle) {
      count(stats.launches, enqueue(handle, buffers));
      return CL_SUCCESS;
    });
  }
  for (const LibraryOperand& operand : operands) {
    if (operand.written) operand.array->storage->record_write();
  }
  try {
    is_profiling() || is_shared ? backend.finish() : backend.flush();
  } catch (...) {
    for (const Buffer& buffer : held) backend.keep_until_done(buffer);
    throw;
  }
  stopwatch.report(Activity::Kernel, name, device, bytes);
}

}  // namespace pyker::runtime::opencl
