// Contexts, queues and buffers that are shared with another user of OpenCL.
#pragma once

#include <memory>

#include "runtime/array.h"

namespace pyker::runtime {

/// The device that works in the context. With no `id`, it is on the context's first one.
const Device& device_of(cl_context context, cl_device_id id = nullptr);
const Device& device_of(cl_command_queue queue);

/// An array in `buffer`, which must hold all of it. Each use of the array first waits for `queue`, if there
/// is one, and is over when it returns. Both are retained.
Array adopt_buffer(cl_mem buffer, cl_command_queue queue, abi::Layout layout);

/// For an adopted array whose buffer `owner` would reuse or free.
void keep_with_buffer(const Array& adopted, std::shared_ptr<const void> owner);
/// What was kept so; null if nothing was.
const void* owner_of_buffer(const Array& array);

/// Keeps the array in its buffer while the result lives, and makes its uses like those of an adopted one.
std::shared_ptr<Sharer> share_buffer(const Array& array, cl_command_queue queue);

/// The same for good, for a library that retains the buffer and never says when it has finished with it.
cl_mem hand_over(const Array& array, cl_command_queue queue);
/// For the pool, when the buffer's array is gone. If it gives true, the buffer must not be used again.
bool forget_if_handed_over(cl_mem buffer);

/// Throws std::invalid_argument unless a device can use such a view of `bytes` bytes.
void check_view(const abi::Layout& layout, std::int64_t bytes);

}  // namespace pyker::runtime
