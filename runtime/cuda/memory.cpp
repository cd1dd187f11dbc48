#include "runtime/cuda/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "runtime/cuda/driver.h"
#include "runtime/embedder.h"
#include "runtime/opencl/backend.h"
#include "runtime/opencl/sharing.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

using cuda::Address;

constexpr int kFileDescriptor = 1;
constexpr Address kNoFlags = 0;

// These three lie as CUDA's CUmemLocation, CUmemAllocationProp and CUmemAccessDesc do.
struct Location {
  int kind = 1;  // A device.
  int ordinal = 0;
};

struct Properties {
  int kind = 1;  // Pinned.
  int handle_kinds = kFileDescriptor;
  Location location;
  void* windows_attributes = nullptr;
  std::uint64_t flags = 0;
};

struct Access {
  Location location;
  int flags = 3;  // Reading and writing.
};

/// The embedder's lock guards it.
std::map<std::uintptr_t, std::weak_ptr<Storage>>& storages_by_address() {
  static auto& storages = *new std::map<std::uintptr_t, std::weak_ptr<Storage>>;
  return storages;
}

class CudaMemory final : public ExternalUser {
 public:
  explicit CudaMemory(int ordinal) : ordinal_(ordinal) {}
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;

  ~CudaMemory() override {
    storages_by_address().erase(address_);
    if (handle_ == 0 || system::is_forked_child()) return;
    try {
      const cuda::InContext context(ordinal_);
      cuda::try_call("cuCtxSynchronize");
      if (address_ != 0) cuda::try_call("cuMemUnmap", address_, bytes_);
      if (address_ != 0) cuda::try_call("cuMemAddressFree", address_, bytes_);
      cuda::try_call("cuMemRelease", handle_);
    } catch (const DeviceError&) {
      return;  // CUDA has shut down, and taken its memory along.
    }
  }

  /// Gives a file descriptor for the memory.
  int allocate(std::size_t bytes) {
    const cuda::InContext context(ordinal_);
    const Properties properties{.location = {.ordinal = ordinal_}};
    const Access access{properties.location};
    std::size_t page = 0;
    cuda::call("cuMemGetAllocationGranularity", &page, &properties, 0);
    bytes_ = (std::max<std::size_t>(bytes, 1) + page - 1) / page * page;
    cuda::call("cuMemCreate", &handle_, bytes_, &properties, kNoFlags);
    cuda::call("cuMemAddressReserve", &address_, bytes_, page, Address{0}, kNoFlags);
    cuda::call("cuMemMap", address_, bytes_, std::size_t{0}, handle_, kNoFlags);
    cuda::call("cuMemSetAccess", address_, bytes_, &access, std::size_t{1});
    int descriptor = -1;
    cuda::call("cuMemExportToShareableHandle", static_cast<void*>(&descriptor), handle_, kFileDescriptor,
               kNoFlags);
    return descriptor;
  }

  std::size_t bytes() const { return bytes_; }
  std::uintptr_t cuda_address() const override { return address_; }

  void wait() const override {
    refuse_forked_child();
    cuda::synchronize(ordinal_);
  }

 private:
  int ordinal_;
  std::size_t bytes_ = 0;
  Address handle_ = 0;
  Address address_ = 0;
};

}  // namespace

int cuda_ordinal(const Device& device) {
  const auto wanted = device.vendor == abi::Driver::Nvidia ? opencl::uuid_for_import(device) : std::nullopt;
  if (!wanted) return -1;
  int count = 0;
  cuda::call("cuInit", 0U);
  cuda::call("cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int handle = 0;
    opencl::Uuid uuid{};
    cuda::call("cuDeviceGet", &handle, ordinal);
    cuda::call("cuDeviceGetUuid_v2", &uuid, handle);
    if (uuid == wanted) return ordinal;
  }
  return -1;
}

Array allocate_for_cuda(const Device& device, abi::DType dtype, abi::Shape shape, Order order) {
  refuse_forked_child();
  const int ordinal = cuda_ordinal(device);
  if (ordinal < 0) {
    throw DeviceUnable(fmt::format(
        "{} cannot share memory with CUDA: that needs an NVIDIA GPU on Linux, with driver 510 or later",
        device.name));
  }
  abi::Layout layout = layout_for_new_array(device, dtype, std::move(shape), order);
  const std::int64_t bytes = layout.extent().end;
  opencl::OpenCLBackend& backend = opencl::OpenCLBackend::of(device);
  auto memory = std::make_shared<CudaMemory>(ordinal);
  int descriptor = -1;
  try {
    descriptor = memory->allocate(bytes);
  } catch (const OutOfMemory&) {
    embedder().collect_garbage();
    backend.pool().trim();
    backend.finish();
    memory = std::make_shared<CudaMemory>(ordinal);
    descriptor = memory->allocate(bytes);
  }
  auto storage = std::make_shared<Storage>(
      device, bytes, opencl::import_memory(device, descriptor, memory->bytes()), memory);
  storages_by_address()[memory->cuda_address()] = storage;
  return {std::move(storage), std::move(layout)};
}

std::shared_ptr<Storage> storage_at_cuda_address(std::uintptr_t address) {
  const auto& storages = storages_by_address();
  const auto after = storages.upper_bound(address);
  if (after == storages.begin()) return nullptr;
  const auto& [start, held] = *std::prev(after);
  std::shared_ptr<Storage> storage = held.lock();
  return storage && address - start < static_cast<std::uintptr_t>(storage->bytes()) ? storage : nullptr;
}

}  // namespace pyker::runtime
