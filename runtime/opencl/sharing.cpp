#include "runtime/opencl/sharing.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "abi/formula.h"
#include "runtime/errors.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

/// The queues on which another library uses a buffer.
class QueueSharer final : public Sharer {
 public:
  QueueSharer(Queue& ours, cl_mem buffer) : ours_(ours), buffer_(buffer) {}
  QueueSharer(const QueueSharer&) = delete;
  QueueSharer& operator=(const QueueSharer&) = delete;

  /// A buffer that was lent goes back to the pool, so its next user must come after what they have started.
  ~QueueSharer() override {
    if (!is_lent || system::is_forked_child()) return;
    for (const auto& theirs : queues_) {
      try {
        ours_.submit(std::array{buffer_}, [&](cl_command_queue lane) {
          make_wait(lane, mark_and_flush(theirs.get()));
          return CL_SUCCESS;
        });
      } catch (const DeviceError&) {
        cl().Finish(theirs.get());
      }
    }
  }

  void add(cl_command_queue queue) {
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
  Queue& ours_;
  cl_mem buffer_;
  std::shared_ptr<const void> owner_;
  std::vector<Owned<cl_command_queue>> queues_;
};

struct Shared {
  std::weak_ptr<Storage> storage;
  std::weak_ptr<QueueSharer> sharer;
};

/// A buffer has one storage, or overlaps would go unseen. The embedder's lock guards this.
Shared& record_of(cl_mem buffer) {
  static auto& records = *new std::map<cl_mem, Shared>;
  static std::size_t next_sweep = 0;
  if (records.size() >= next_sweep) {
    std::erase_if(records, [](const auto& each) { return each.second.sharer.expired(); });
    next_sweep = 2 * records.size() + 16;
  }
  return records[buffer];
}

struct HandedOver {
  std::mutex mutex;
  std::map<cl_mem, std::shared_ptr<QueueSharer>> sharers;
};

HandedOver& handed_over() {
  static HandedOver& instance = *new HandedOver;
  return instance;
}

template <typename Value>
Value property(cl_mem buffer, cl_mem_info key) {
  return query_value<Value>(cl().GetMemObjectInfo, buffer, key);
}

void require_opencl() {
  if (!load_opencl()) throw DeviceError("there is no OpenCL loader. " + std::string(installation_advice()));
  refuse_forked_child();
}

}  // namespace

const Device& device_of(cl_context context, cl_device_id id) {
  require_opencl();
  for (const Queue* queue : Queue::all_started()) {
    if (queue->context() == context && (id == nullptr || id == queue->device_id())) return queue->device();
  }
  if (id == nullptr) {
    std::vector<cl_device_id> ids(query_value<cl_uint>(cl().GetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
    if (ids.empty()) throw std::invalid_argument("that is no OpenCL context");
    check(cl().GetContextInfo(context, CL_CONTEXT_DEVICES, ids.size() * sizeof(void*), ids.data(), nullptr),
          "list the devices of a context");
    id = ids.front();
  }
  // Its queue retains the context, so that no other can get the handle.
  return Queue::of(device_in_context(context, id)).device();
}

const Device& device_of(cl_command_queue queue) {
  require_opencl();
  const auto context = query_value<cl_context>(cl().GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (context == nullptr) throw std::invalid_argument("that is no OpenCL queue");
  return device_of(context, query_value<cl_device_id>(cl().GetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
}

void check_view(const abi::Layout& layout, std::int64_t bytes) {
  constexpr int kMostAxes = 64;
  const int size = abi::size_of(layout.dtype);
  bool fits = layout.shape.size() == layout.strides.size() && layout.rank() <= kMostAxes &&
              layout.offset > -abi::kSizeLimit && layout.offset < abi::kSizeLimit;
  std::int64_t count = 1;
  for (int axis = 0; fits && axis < layout.rank(); ++axis) {
    const std::int64_t length = std::max<std::int64_t>(layout.shape[axis], 1);
    fits = layout.shape[axis] >= 0 && length < abi::kSizeLimit / count &&
           layout.strides[axis] > -abi::kSizeLimit / length &&
           layout.strides[axis] < abi::kSizeLimit / length;
    count *= fits ? length : 1;
  }
  if (!fits || (layout.size() > 0 && (layout.extent().begin < 0 || layout.extent().end > bytes)))
    throw std::invalid_argument("a view must lie within its array's storage, and have under 2**48 elements");
  const auto is_odd = [&](std::int64_t distance) { return distance % size != 0; };
  if (layout.size() > 0 && (is_odd(layout.offset) || std::ranges::any_of(layout.strides, is_odd)))
    throw std::invalid_argument("a device needs a view's offset and strides to be whole elements");
}

Array adopt_buffer(cl_mem buffer, cl_command_queue queue, abi::Layout layout) {
  require_opencl();
  if (property<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    throw std::invalid_argument("that is no OpenCL buffer");
  const auto context = property<cl_context>(buffer, CL_MEM_CONTEXT);
  const Device& device = queue != nullptr ? device_of(queue) : device_of(context);
  if (Queue::of(device).context() != context)
    throw std::invalid_argument("the buffer and the queue belong to different contexts");
  check_view(layout, static_cast<std::int64_t>(property<std::size_t>(buffer, CL_MEM_SIZE)));
  const auto flags = property<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  if (const auto parent = property<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    layout.offset += static_cast<std::int64_t>(property<std::size_t>(buffer, CL_MEM_OFFSET));
    buffer = parent;
  }

  Shared& record = record_of(buffer);
  std::shared_ptr<QueueSharer> sharer = record.sharer.lock();
  std::shared_ptr<Storage> storage = sharer ? record.storage.lock() : nullptr;
  if (!storage) {
    check(cl().RetainMemObject(buffer), "adopt a buffer");
    Buffer retained(buffer, Release());
    sharer = std::make_shared<QueueSharer>(Queue::of(device), buffer);
    storage = std::make_shared<Storage>(device, property<std::size_t>(buffer, CL_MEM_SIZE),
                                        std::move(retained), sharer);
    record = {storage, sharer};
  }
  sharer->add(queue);
  return {std::move(storage), std::move(layout), (flags & CL_MEM_READ_ONLY) != 0};
}

void keep_with_buffer(const Array& adopted, std::shared_ptr<const void> owner) {
  const auto sharer = record_of(adopted.storage->place().buffer.get()).sharer.lock();
  if (sharer) sharer->keep_owner(std::move(owner));
}

const void* owner_of_buffer(const Array& array) {
  const auto sharer = record_of(array.storage->place().buffer.get()).sharer.lock();
  return sharer ? sharer->owner() : nullptr;
}

std::shared_ptr<Sharer> share_buffer(const Array& array, cl_command_queue queue) {
  Storage& storage = *array.storage;
  storage.prepare_for_write();
  if (storage.device().is_host() || storage.lent_memory())
    throw std::invalid_argument("the array is in the host's memory, so it has no OpenCL buffer");
  const Device& device = queue != nullptr ? device_of(queue) : storage.device();
  Queue& ours = Queue::of(device);
  cl_mem buffer = storage.move_to(device).buffer.get();
  raise_pending(storage.errors(), &ours);
  storage.record_write(ours.last_ticket());

  Shared& record = record_of(buffer);
  std::shared_ptr<QueueSharer> sharer = record.sharer.lock();
  if (!sharer || record.storage.lock() != array.storage) {
    sharer = std::make_shared<QueueSharer>(ours, buffer);
    sharer->is_lent = true;
    storage.add_sharer(sharer);
    record = {array.storage, sharer};
  }
  sharer->add(queue != nullptr ? queue : ours.main_lane());
  // The sharer goes first, while the buffer is still in use.
  const auto both =
      std::make_shared<std::pair<std::shared_ptr<Storage>, std::shared_ptr<Sharer>>>(array.storage, sharer);
  return {both, sharer.get()};
}

cl_mem hand_over(const Array& array, cl_command_queue queue) {
  const std::shared_ptr<Sharer> held = share_buffer(array, queue);
  cl_mem buffer = array.storage->place().buffer.get();
  const std::shared_ptr<QueueSharer> sharer = record_of(buffer).sharer.lock();
  // An adopted storage keeps its own.
  if (std::exchange(sharer->is_lent, false)) {
    const std::lock_guard lock(handed_over().mutex);
    handed_over().sharers[buffer] = sharer;
  }
  return buffer;
}

bool forget_if_handed_over(cl_mem buffer) {
  std::shared_ptr<QueueSharer> sharer;
  const std::lock_guard lock(handed_over().mutex);
  if (auto found = handed_over().sharers.extract(buffer)) sharer = std::move(found.mapped());
  return sharer != nullptr;
}

}  // namespace pyker::runtime
