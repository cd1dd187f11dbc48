// Making, describing and releasing arrays.
#include <fmt/core.h>

#include "abi/launch.h"
#include "capi/boundary.h"
#include "capi/handles.h"
#include "runtime/cuda/memory.h"
#include "runtime/errors.h"
#include "runtime/opencl/sharing.h"
#include "runtime/views.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

namespace opencl = runtime::opencl;
using runtime::Array;

Array wrap_host_memory(void* data, abi::Layout layout) {
  const abi::ByteRange extent = layout.extent();
  const std::shared_ptr<std::byte> memory =
      layout.size() == 0
          ? runtime::allocate_host_memory(0)
          : std::shared_ptr<std::byte>(&required(static_cast<std::byte*>(data), "data") + extent.begin,
                                       [](std::byte*) {});
  layout.offset -= extent.begin;
  return {std::make_shared<runtime::Storage>(runtime::host_device(), extent.length(), memory),
          std::move(layout)};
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
  runtime::check_view(layout, storage->bytes());
  return {std::move(storage), std::move(layout)};
}

Array wrap(const pyker_descriptor& given) {
  const abi::Layout layout =
      read_layout(read_dtype(given.dtype), given.offset, given.rank, given.shape, given.strides);
  switch (given.context) {
    case PYKER_CONTEXT_HOST: return wrap_host_memory(given.data, layout);
    case PYKER_CONTEXT_OPENCL:
      if (given.data == nullptr) refuse_null("data");
      return opencl::adopt_buffer(given.data, given.opencl_queue, layout);
    case PYKER_CONTEXT_CUDA: return wrap_cuda_memory(given.data, layout);
    default: throw std::invalid_argument(fmt::format("{} is not a kind of context", given.context));
  }
}

pyker_descriptor describe(const Array& array) {
  const runtime::Storage::Place place = array.storage->place();
  pyker_descriptor descriptor{.data = place.address(),
                              .offset = array.layout.offset,
                              .rank = array.layout.rank(),
                              .dtype = constant_for(array.layout.dtype),
                              .shape = array.layout.shape.data(),
                              .strides = array.layout.strides.data(),
                              .is_read_only = array.is_read_only,
                              .context = PYKER_CONTEXT_HOST,
                              .device = handle_of(*place.device)};
  if (place.device->has_addressable_buffers) return descriptor;
  const std::uintptr_t cuda_address = array.storage->cuda_address();
  descriptor.context = cuda_address != 0 ? PYKER_CONTEXT_CUDA : PYKER_CONTEXT_OPENCL;
  descriptor.data = cuda_address != 0 ? reinterpret_cast<void*>(cuda_address) : opencl::expose_buffer(array);
  const auto [context, queue] = opencl::handles_of(*place.device);
  descriptor.opencl_context = static_cast<decltype(descriptor.opencl_context)>(context);
  descriptor.opencl_queue = static_cast<decltype(descriptor.opencl_queue)>(queue);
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
    if (home.has_addressable_buffers) {
      const auto memory = std::static_pointer_cast<std::byte>(made.storage->place().buffer);
      made.storage = std::make_shared<runtime::Storage>(home, made.storage->bytes(), memory);
    }
    if ((flags & PYKER_ZEROED) != 0) made.clear_storage();
    return new pyker_array{std::move(made)};
  });
}

pyker_status pyker_array_wrap(const pyker_descriptor* descriptor, pyker_array** array) {
  return make_handle(__func__, array, [&] {
    const pyker_descriptor given = read_struct(required(descriptor, "descriptor"));
    Array made = wrap(given);
    made.is_read_only = made.is_read_only || given.is_read_only != 0;
    return new pyker_array{std::move(made)};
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
