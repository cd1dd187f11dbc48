// Making, describing and releasing arrays.
#include <fmt/core.h>

#include <map>

#include "abi/launch.h"
#include "capi/boundary.h"
#include "capi/handles.h"
#include "runtime/cuda/memory.h"
#include "runtime/errors.h"
#include "runtime/opencl/sharing.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

using runtime::Array;

std::shared_ptr<runtime::Storage> lent_storage(std::shared_ptr<std::byte> memory, std::int64_t bytes) {
  return std::make_shared<runtime::Storage>(runtime::host_device(), bytes, std::move(memory));
}

Array wrap_host_memory(void* data, abi::Layout layout) {
  if (layout.size() == 0) {
    layout.offset = 0;
    return {lent_storage(runtime::allocate_host_memory(0), 0), std::move(layout)};
  }
  const abi::ByteRange extent = layout.extent();
  std::byte* lowest = &required(static_cast<std::byte*>(data), "data") + extent.begin;
  layout.offset -= extent.begin;
  return {lent_storage({lowest, [](std::byte*) {}}, extent.end - extent.begin), std::move(layout)};
}

/// The storage whose buffer a descriptor has given out, if it lives. The caller may wrap that buffer again.
std::weak_ptr<runtime::Storage>& described_storage(cl_mem buffer) {
  static auto& storages = *new std::map<cl_mem, std::weak_ptr<runtime::Storage>>;
  static std::size_t next_sweep = 0;
  if (storages.size() >= next_sweep) {
    std::erase_if(storages, [](const auto& each) { return each.second.expired(); });
    next_sweep = 2 * storages.size() + 16;
  }
  return storages[buffer];
}

pyker_array wrap_buffer(cl_mem buffer, cl_command_queue queue, const abi::Layout& layout) {
  if (buffer == nullptr) refuse_null("data");
  Array adopted = runtime::adopt_buffer(buffer, queue, layout);
  const std::shared_ptr<runtime::Storage> own =
      described_storage(adopted.storage->place().buffer.get()).lock();
  if (!own) return {std::move(adopted)};
  if (queue != nullptr && &runtime::device_of(queue) != &own->device())
    throw std::invalid_argument("the queue is on another device than the buffer's array");
  // With two storages, overlaps would go unseen, and the pool could reuse the buffer too soon.
  require_view_of(*own, adopted.layout);
  adopted.storage = own;
  return {adopted, runtime::share_buffer(adopted, queue)};
}

Array wrap_cuda_memory(void* data, abi::Layout layout) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  std::shared_ptr<runtime::Storage> storage = runtime::storage_at_cuda_address(address);
  if (!storage) {
    throw Failure(PYKER_UNSUPPORTED,
                  "OpenCL cannot use memory that CUDA has allocated. Allocate the array with "
                  "PYKER_SHARED_WITH_CUDA, and give CUDA the pointer from its descriptor");
  }
  layout.offset += static_cast<std::int64_t>(address - storage->cuda_address());
  require_view_of(*storage, layout);
  return {std::move(storage), std::move(layout)};
}

pyker_array wrap(const pyker_descriptor& given) {
  const abi::Layout layout =
      read_layout(read_dtype(given.dtype), given.offset, given.rank, given.shape, given.strides);
  switch (given.context) {
    case PYKER_CONTEXT_HOST: return {wrap_host_memory(given.data, layout)};
    case PYKER_CONTEXT_OPENCL:
      return wrap_buffer(static_cast<cl_mem>(given.data), given.opencl_queue, layout);
    case PYKER_CONTEXT_CUDA: return {wrap_cuda_memory(given.data, layout)};
    default: throw std::invalid_argument(fmt::format("{} is not a kind of context", given.context));
  }
}

pyker_descriptor describe(const Array& array) {
  const runtime::Storage::Place place = array.storage->place();
  pyker_descriptor descriptor{.data = place.owner.get(),
                              .offset = array.layout.offset,
                              .rank = array.layout.rank(),
                              .dtype = constant_for(array.layout.dtype),
                              .shape = array.layout.shape.data(),
                              .strides = array.layout.strides.data(),
                              .is_read_only = array.is_read_only,
                              .context = PYKER_CONTEXT_HOST,
                              .device = handle_of(*place.device)};
  if (place.device->is_host()) return descriptor;
  described_storage(place.buffer.get()) = array.storage;
  const std::uintptr_t cuda_address = array.storage->cuda_address();
  descriptor.context = cuda_address != 0 ? PYKER_CONTEXT_CUDA : PYKER_CONTEXT_OPENCL;
  descriptor.data = cuda_address != 0 ? reinterpret_cast<void*>(cuda_address) : place.buffer.get();
  const runtime::Queue& queue = runtime::Queue::of(*place.device);
  descriptor.opencl_context = queue.context();
  descriptor.opencl_queue = queue.main_lane();
  return descriptor;
}

}  // namespace

pyker_status pyker_array_allocate(const pyker_device* device, pyker_dtype dtype, int32_t rank,
                                  const int64_t* shape, uint32_t flags, pyker_array** array) {
  return make_handle(__func__, array, [&] {
    constexpr std::uint32_t kKnownFlags = PYKER_ZEROED | PYKER_FORTRAN_ORDER | PYKER_SHARED_WITH_CUDA;
    if ((flags & ~kKnownFlags) != 0)
      throw std::invalid_argument(fmt::format("the flags {:#x} are unknown", flags & ~kKnownFlags));
    const runtime::Device& home = device != nullptr ? device_of(device) : *runtime::default_devices().front();
    const runtime::Order order =
        (flags & PYKER_FORTRAN_ORDER) != 0 ? runtime::Order::Fortran : runtime::Order::C;
    const auto allocate =
        (flags & PYKER_SHARED_WITH_CUDA) != 0 ? runtime::allocate_for_cuda : Array::allocate;
    Array made = allocate(home, read_dtype(dtype), read_shape(rank, shape), order);
    if (home.is_host()) made.storage = lent_storage(made.storage->place().owner, made.storage->bytes());
    if ((flags & PYKER_ZEROED) != 0) made.clear_storage();
    return new pyker_array{std::move(made)};
  });
}

pyker_status pyker_array_wrap(const pyker_descriptor* descriptor, pyker_array** array) {
  return make_handle(__func__, array, [&] {
    const pyker_descriptor given = read_struct(required(descriptor, "descriptor"));
    pyker_array made = wrap(given);
    made.array.is_read_only = made.array.is_read_only || given.is_read_only != 0;
    return new pyker_array(std::move(made));
  });
}

pyker_status pyker_array_wrap_host(void* data, pyker_dtype dtype, int32_t rank, const int64_t* shape,
                                   pyker_array** array) {
  return make_handle(__func__, array, [&] {
    return new pyker_array{wrap_host_memory(data, read_layout(read_dtype(dtype), 0, rank, shape, nullptr))};
  });
}

pyker_status pyker_array_describe(const pyker_array* array, pyker_descriptor* descriptor) {
  return guarded(__func__, [&] {
    write_struct(required(descriptor, "descriptor"), describe(required(array, "array").array));
  });
}

pyker_status pyker_array_expect(const pyker_array* array, pyker_dtype dtype, int32_t rank, const char* name) {
  return guarded(__func__, [&] {
    const abi::Layout& layout = required(array, &required(name, "name")).array.layout;
    const abi::ArgumentType given{layout.dtype, layout.rank()};
    const abi::ArgumentType wanted{read_dtype(dtype), std::max(rank, 0)};
    if (given != wanted) {
      throw runtime::WrongType(
          fmt::format("{} must be {}, not {}", name, abi::to_string(wanted), abi::to_string(given)));
    }
  });
}

void pyker_array_release(pyker_array* array) {
  guarded(__func__, [&] { delete array; });
}
