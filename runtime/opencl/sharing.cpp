#include "runtime/opencl/sharing.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "runtime/errors.h"
#include "runtime/opencl/backend.h"
#include "runtime/opencl/discovery.h"
#include "runtime/views.h"
#include "support/system.h"

namespace pyker::runtime::opencl {
namespace {

/// The queues on which another library uses a buffer.
class ExternalQueues final : public ExternalUser {
 public:
  ExternalQueues(OpenCLBackend& ours, BufferHandle buffer) : ours_(ours), buffer_(buffer) {}
  ExternalQueues(const ExternalQueues&) = delete;
  ExternalQueues& operator=(const ExternalQueues&) = delete;

  /// A buffer that was lent goes back to the pool, so its next user must come after what they have started.
  ~ExternalQueues() override {
    if (!is_lent || system::is_forked_child()) return;
    for (const auto& theirs : queues_) {
      try {
        ours_.submit({&buffer_, 1}, [&](cl_command_queue queue) {
          make_wait(queue, mark_and_flush(theirs.get()));
          return CL_SUCCESS;
        });
      } catch (const DeviceError&) {
        cl().Finish(theirs.get());
      }
    }
  }

  void add(void* handle) {
    const auto queue = static_cast<cl_command_queue>(handle);
    if (queue == nullptr || std::ranges::count(queues_, queue, &Owned<cl_command_queue>::get) > 0) return;
    check(cl().RetainCommandQueue(queue), "adopt a queue");
    queues_.emplace_back(queue);
  }

  void keep_owner(std::shared_ptr<const void> owner) {
    if (!owner_) owner_ = std::move(owner);
  }

  const void* owner() const { return owner_.get(); }

  void wait() const override {
    refuse_forked_child();
    // By number, since another thread may add one during a wait.
    for (std::size_t index = 0; index != queues_.size(); ++index)  // NOLINT(modernize-loop-convert)
      ours_.wait_for(mark_and_flush(queues_[index].get()));
  }

  bool is_lent = false;

 private:
  OpenCLBackend& ours_;
  BufferHandle buffer_;
  std::shared_ptr<const void> owner_;
  std::vector<Owned<cl_command_queue>> queues_;
};

struct Shared {
  std::weak_ptr<Storage> storage;
  std::weak_ptr<ExternalQueues> external;
};

/// A buffer has one storage, or overlaps would go unseen. The embedder's lock guards this.
Shared& record_of(BufferHandle buffer) {
  static auto& records = *new std::map<BufferHandle, Shared>;
  static std::size_t next_sweep = 0;
  if (records.size() >= next_sweep) {
    std::erase_if(records, [](const auto& each) { return each.second.storage.expired(); });
    next_sweep = 2 * records.size() + 16;
  }
  return records[buffer];
}

template <typename Value>
Value property(cl_mem buffer, cl_mem_info key) {
  return query_value<Value>(cl().GetMemObjectInfo, buffer, key);
}

void require_opencl() {
  if (!load_opencl()) throw DeviceError("there is no OpenCL loader. " + std::string(installation_advice()));
  refuse_forked_child();
}

/// With no `id`, any device in the context will do.
const Device& device_in(cl_context context, cl_device_id id) {
  for (const Device* device : registered_devices()) {
    if (device->runs_opencl && static_cast<OpenCLBackend*>(device->backend)->context() == context &&
        context != nullptr && (id == nullptr || id == device->handle))
      return *device;
  }
  if (id == nullptr) {
    std::vector<cl_device_id> ids(query_value<cl_uint>(cl().GetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
    if (ids.empty()) throw std::invalid_argument("that is no OpenCL context");
    check(cl().GetContextInfo(context, CL_CONTEXT_DEVICES, ids.size() * sizeof(void*), ids.data(), nullptr),
          "list the devices of a context");
    id = ids.front();
  }
  return adopt_context(context, id);
}

/// Makes a native array's memory a buffer of `device`, which frees it when all have released that.
void give_memory_to(const Device& device, Storage& storage) {
  const Storage::Place place = storage.place();
  place.device->backend->finish();
  Buffer wrapped = backend_of(device).wrap(place.address(), std::max<std::int64_t>(storage.bytes(), 8), true);
  auto memory = std::make_unique<Buffer>(place.buffer);
  const auto release = [](cl_mem /*buffer*/, void* held) { delete static_cast<Buffer*>(held); };
  check(cl().SetMemObjectDestructorCallback(static_cast<cl_mem>(wrapped.get()), release, memory.get()),
        "share an array with the device");
  static_cast<void>(memory.release());
  storage.change_place({&device, std::move(wrapped)});
}

/// While the result lives, the array stays in its buffer, and its uses are like those of an adopted one.
std::shared_ptr<Storage> share_buffer(const std::shared_ptr<Storage>& storage, void* queue) {
  storage->prepare_for_write();
  const Device* wanted = queue != nullptr ? &device_of_queue(queue) : opencl_device_for(storage->device());
  if (wanted != nullptr && storage->is_within_reach_of(*wanted)) give_memory_to(*wanted, *storage);
  if (!storage->device().runs_compiled_code || storage->lent_memory())
    throw std::invalid_argument("the array is in the host's memory, so it has no OpenCL buffer");
  if (wanted == nullptr)
    throw DeviceError("there is no OpenCL CPU device to share the array. " +
                      std::string(installation_advice()));
  const Device& device = *wanted;
  OpenCLBackend& ours = OpenCLBackend::of(device);
  BufferHandle buffer = storage->move_to(device).buffer.get();
  raise_pending(storage->errors(), &ours);
  storage->record_write();

  Shared& record = record_of(buffer);
  std::shared_ptr<ExternalQueues> external = record.external.lock();
  if (!external || record.storage.lock() != storage) {
    external = std::make_shared<ExternalQueues>(ours, buffer);
    external->is_lent = true;
    storage->add_external_user(external);
    record = {storage, external};
  }
  external->add(queue != nullptr ? queue : ours.main_queue());
  // The external user goes first, while the buffer is still in use.
  return {std::make_shared<std::pair<decltype(Array::storage), decltype(external)>>(storage, external),
          storage.get()};
}

}  // namespace

const Device& device_of_context(void* context) {
  require_opencl();
  return device_in(static_cast<cl_context>(context), nullptr);
}

const Device& device_of_queue(void* handle) {
  require_opencl();
  const auto queue = static_cast<cl_command_queue>(handle);
  const auto context = query_value<cl_context>(cl().GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (context == nullptr) throw std::invalid_argument("that is no OpenCL queue");
  return device_in(context, query_value<cl_device_id>(cl().GetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
}

std::pair<void*, void*> handles_of(const Device& device) {
  const OpenCLBackend& backend = OpenCLBackend::of(device);
  return {backend.context(), backend.main_queue()};
}

Array adopt_buffer(BufferHandle handle, void* queue, abi::Layout layout) {
  require_opencl();
  auto buffer = static_cast<cl_mem>(handle);
  if (property<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    throw std::invalid_argument("that is no OpenCL buffer");
  const auto context = property<cl_context>(buffer, CL_MEM_CONTEXT);
  const Device& device = queue != nullptr ? device_of_queue(queue) : device_of_context(context);
  if (OpenCLBackend::of(device).context() != context)
    throw std::invalid_argument("the buffer and the queue belong to different contexts");
  check_view(layout, static_cast<std::int64_t>(property<std::size_t>(buffer, CL_MEM_SIZE)));
  const auto flags = property<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  if (const auto parent = property<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    layout.offset += static_cast<std::int64_t>(property<std::size_t>(buffer, CL_MEM_OFFSET));
    buffer = parent;
  }

  Shared& record = record_of(buffer);
  std::shared_ptr<ExternalQueues> external = record.external.lock();
  std::shared_ptr<Storage> storage = record.storage.lock();
  if (!storage) {
    check(cl().RetainMemObject(buffer), "adopt a buffer");
    Buffer retained(buffer, Release());
    external = std::make_shared<ExternalQueues>(OpenCLBackend::of(device), buffer);
    storage = std::make_shared<Storage>(device, property<std::size_t>(buffer, CL_MEM_SIZE),
                                        std::move(retained), external);
    record = {storage, external};
  }
  if (external && !external->is_lent) {
    external->add(queue);
  } else {  // It is one that `expose_buffer` gave out.
    if (queue != nullptr && &device != &storage->device())
      throw std::invalid_argument("the queue is on another device than the buffer's array");
    check_view(layout, storage->bytes());
    storage = share_buffer(storage, queue);
  }
  return {std::move(storage), std::move(layout), (flags & CL_MEM_READ_ONLY) != 0};
}

BufferHandle expose_buffer(const Array& array) {
  BufferHandle buffer = array.storage->place().buffer.get();
  if (Shared& record = record_of(buffer); record.storage.expired()) record = {array.storage};
  return buffer;
}

void keep_with_buffer(const Array& adopted, std::shared_ptr<const void> owner) {
  const auto external = record_of(adopted.storage->place().buffer.get()).external.lock();
  if (external) external->keep_owner(std::move(owner));
}

const void* owner_of_buffer(const Array& array) {
  const auto external = record_of(array.storage->place().buffer.get()).external.lock();
  return external ? external->owner() : nullptr;
}

BufferHandle hand_over(const Array& array, void* queue) {
  const std::shared_ptr<Storage> held = share_buffer(array.storage, queue);
  const Buffer buffer = array.storage->place().buffer;
  const std::shared_ptr<ExternalQueues> external = record_of(buffer.get()).external.lock();
  // An adopted storage keeps its own.
  if (std::exchange(external->is_lent, false)) {
    array.storage->keep_external_user(external);
    MemoryPool::never_reuse(buffer);
  }
  return buffer.get();
}

std::optional<Uuid> uuid_for_import(const Device& device) {
  constexpr cl_device_info kDeviceUuid = 0x106A;
  const auto id = static_cast<cl_device_id>(device.handle);
  if (query_text(cl().GetDeviceInfo, id, CL_DEVICE_EXTENSIONS).find("cl_khr_external_memory_opaque_fd") ==
      std::string::npos)
    return std::nullopt;
  return query_value<Uuid>(cl().GetDeviceInfo, id, kDeviceUuid);
}

Buffer import_memory(const Device& device, int descriptor, std::size_t bytes) {
  constexpr cl_ulong kOpaqueDescriptor = 0x2060;
  constexpr cl_ulong kDeviceList = 0x2051;
  using Create = cl_mem(CL_API_CALL*)(cl_context, const cl_ulong*, cl_mem_flags, std::size_t, void*, cl_int*);
  const auto create = reinterpret_cast<Create>(system::opencl_function("clCreateBufferWithProperties"));
  const auto id = reinterpret_cast<cl_ulong>(device.handle);
  const cl_ulong properties[] = {kOpaqueDescriptor, static_cast<cl_ulong>(descriptor), kDeviceList, id, 0, 0};
  cl_context context = OpenCLBackend::of(device).context();
  cl_int status = CL_INVALID_OPERATION;
  cl_mem buffer =
      create != nullptr ? create(context, properties, CL_MEM_READ_WRITE, bytes, nullptr, &status) : nullptr;
  if (status == CL_SUCCESS) return {buffer, Release()};
  system::close_descriptor(descriptor);
  if (create == nullptr)
    throw DeviceUnable("sharing memory with CUDA needs an OpenCL 3.0 loader: install a newer ocl-icd");
  check(status, "open CUDA's memory");
  return nullptr;
}

}  // namespace pyker::runtime::opencl
