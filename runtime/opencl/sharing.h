// Contexts, queues and buffers that are shared with another user of OpenCL. Their handles come and go as
// plain pointers, so that callers need none of OpenCL's types.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "runtime/array.h"

namespace pyker::runtime::opencl {

/// The device that works in the context, on its first cl_device_id.
const Device& device_of_context(void* context);
const Device& device_of_queue(void* queue);

/// The cl_context of a device that `runs_opencl`, and its main cl_command_queue.
std::pair<void*, void*> handles_of(const Device& device);

/// An array in `buffer`, which must hold all of it. Each use of the array first waits for `queue`, if there
/// is one, and is over when it returns. Both are retained.
Array adopt_buffer(BufferHandle buffer, void* queue, abi::Layout layout);

/// Keeps `owner`, which would otherwise reuse or free the buffer of an adopted array.
void keep_with_buffer(const Array& adopted, std::shared_ptr<const void> owner);
/// What was kept so; null if nothing was.
const void* owner_of_buffer(const Array& array);

/// The array's buffer, for a caller that keeps the array alive and unmoved. Adopting it gives that storage.
BufferHandle expose_buffer(const Array& array);
/// The array's buffer, for a library that retains it and never says when it has finished with it. From now
/// on the array stays there, and its uses are like those of an adopted one.
BufferHandle hand_over(const Array& array, void* queue);

using Uuid = std::array<unsigned char, 16>;
/// Empty unless the device can `import_memory`.
std::optional<Uuid> uuid_for_import(const Device& device);
/// A buffer on memory that another API has exported as a file descriptor, which this takes over.
Buffer import_memory(const Device& device, int descriptor, std::size_t bytes);

}  // namespace pyker::runtime::opencl
