#include "runtime/opencl/backend.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <thread>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/host_array.h"
#include "runtime/opencl/memory_pool.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::int64_t kBytesBetweenInterrupts = std::int64_t{1} << 30;
constexpr std::int64_t kBytesInTurn = std::int64_t{128} << 20;
// At most about a thousand commands are outstanding.
constexpr Ticket kCommandsBetweenMarkers = 256;
constexpr std::size_t kMarkersOutstanding = 3;

struct Registry {
  std::mutex mutex;
  std::vector<Queue*> queues;  // By Device::index.
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

/// Rung whenever a watched event ends. One for all, so that a late callback has nothing to outlive.
struct Bell {
  std::mutex mutex;
  std::condition_variable rung;
  std::atomic<std::uint64_t> rings{0};
};

Bell& bell() {
  static Bell& instance = *new Bell;
  return instance;
}

void CL_CALLBACK ring(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {
  {
    const std::lock_guard lock(bell().mutex);
    ++bell().rings;
  }
  bell().rung.notify_all();
}

/// For a CPU device, whose kernels need the core that polling would take.
bool sleep_until_ended(cl_event event, Clock::time_point deadline) {
  while (true) {
    const std::uint64_t seen = bell().rings;
    if (has_ended(event)) return true;
    std::unique_lock lock(bell().mutex);
    if (!bell().rung.wait_until(lock, deadline, [&] { return bell().rings != seen; })) return false;
  }
}

/// For other devices, whose drivers may run callbacks milliseconds late. Naps add about 1% to a long wait.
bool poll_until_ended(cl_event event, Clock::time_point start, Clock::time_point deadline) {
  while (!has_ended(event)) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return false;
    if (now - start < 10ms) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 128, 2ms));
    }
  }
  return true;
}

const char* action_of(CopyDirection direction) {
  return direction == CopyDirection::ToDevice ? "copy to the device" : "copy from the device";
}

}  // namespace

bool has_ended(cl_event event) {
  cl_int state = CL_QUEUED;
  check(cl().GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
        "wait for the device");
  if (state < 0) refuse_failed_command(state);
  return state == CL_COMPLETE;
}

void refuse_forked_child() {
  if (!system::is_forked_child()) return;
  throw DeviceError(
      "OpenCL cannot be used in a process that was forked after its parent had used it. Start workers with "
      "the 'spawn' method: multiprocessing.get_context('spawn')");
}

Queue& Queue::of(const Device& device) {
  refuse_forked_child();
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  if (device.index >= static_cast<int>(all.queues.size())) all.queues.resize(device.index + 1);
  Queue*& queue = all.queues[device.index];
  if (queue == nullptr) queue = new Queue(device);
  return *queue;
}

std::vector<Queue*> Queue::all_started() {
  const std::lock_guard lock(registry().mutex);
  std::vector<Queue*> started = registry().queues;
  std::erase(started, nullptr);
  return started;
}

Queue::Queue(const Device& device) : device_(device) {
  cl_device_id id = device_id();
  const auto platform = query_value<cl_platform_id>(cl().GetDeviceInfo, id, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  if (const auto given = static_cast<cl_context>(device.opencl_context)) {
    status = cl().RetainContext(given);
    if (status == CL_SUCCESS) context_.reset(given);
  } else {
    context_.reset(cl().CreateContext(properties, 1, &id, nullptr, nullptr, &status));
  }
  check(status, "open " + device.name);
  owned_queue_.reset(queue_ = cl().CreateCommandQueue(context(), id, 0, &status));
  check(status, "make a queue on " + device.name);

  // Mapped now, while the queue is empty and mapping waits for nothing.
  pinned_scratch_ = pin_area(context(), queue_, kPinnedScratchBytes, status);
  check(status, "pin memory");
  pool_ = new MemoryPool(*this);
}

void Queue::flush() {
  const std::lock_guard lock(mutex_);
  check(cl().Flush(queue_), "start the device's work");
}

Queue::Marker Queue::mark() {
  lanes_.join(queue_);
  cl_event event = nullptr;
  check(cl().EnqueueMarkerWithWaitList(queue_, 0, nullptr, &event), "wait for the device");
  last_marked_ = submitted_.load();
  return {SharedEvent(event, Release()), submitted_};
}

std::vector<std::pair<const Queue*, cl_command_queue>>& Queue::chosen_lanes() {
  thread_local std::vector<std::pair<const Queue*, cl_command_queue>> chosen;
  return chosen;
}

cl_command_queue Queue::lane_of_this_thread() const {
  cl_command_queue lane = queue_;
  for (const auto& [owner, chosen] : chosen_lanes()) lane = owner == this ? chosen : lane;
  return lane;
}

cl_command_queue Queue::take_lane(cl_command_queue foreign) {
  const std::lock_guard lock(mutex_);
  // Until there was a lane, the uses of buffers were not noted.
  if (lanes_.empty()) earlier_work_ = mark_and_flush(queue_);
  cl_command_queue lane = foreign != nullptr ? lanes_.adopt(foreign) : lanes_.take(context(), device_id());
  try {
    make_wait(lane, earlier_work_);
  } catch (...) {
    lanes_.give_back(lane, queue_);
    throw;
  }
  return lane;
}

void Queue::give_back(cl_command_queue lane) {
  if (system::is_forked_child()) return;
  const std::lock_guard lock(mutex_);
  lanes_.give_back(lane, queue_);
}

void Queue::note_use(cl_command_queue lane, std::span<const cl_mem> buffers) {
  try {
    lanes_.after_command(lane, buffers);
  } catch (const DeviceUnable& error) {
    throw DeviceError(std::string(error.what()) + ", after a command had been enqueued");
  }
}

std::vector<std::shared_ptr<const void>> Queue::take_finished() {
  std::vector<std::shared_ptr<const void>> released;
  for (; !kept_.empty() && is_done(kept_.front().first); kept_.pop_front())
    released.push_back(std::move(kept_.front().second));
  for (auto& [event, owner] : kept_for_events_) {
    if (owner && has_ended(event.get())) released.push_back(std::move(owner));
  }
  std::erase_if(kept_for_events_, [](const auto& kept) { return kept.second == nullptr; });
  return released;
}

void Queue::keep_until(SharedEvent event, std::shared_ptr<const void> owner) {
  std::vector<std::shared_ptr<const void>> released;
  const std::lock_guard lock(mutex_);
  kept_for_events_.emplace_back(std::move(event), std::move(owner));
  released = take_finished();
}

void Queue::wait(const Marker& marker) {
  cl_event event = marker.event.get();
  flush();
  if (!has_ended(event)) {
    const bool rings = device_.kind == DeviceKind::Cpu &&
                       cl().SetEventCallback(event, CL_COMPLETE, ring, nullptr) == CL_SUCCESS;
    const Clock::time_point start = Clock::now();
    const auto wait_a_while = [&] {
      const BlockingSection section;
      const Clock::time_point deadline = Clock::now() + kInterruptInterval;
      return rings ? sleep_until_ended(event, deadline) : poll_until_ended(event, start, deadline);
    };
    while (!wait_a_while()) {
      try {
        embedder().check_interrupt();
      } catch (...) {
        interrupted_ = marker.ticket != 0 ? marker.ticket : submitted_.load();
        throw;
      }
    }
  }

  // Declared first, so that the owners' destructors run with the mutex free.
  std::vector<std::shared_ptr<const void>> released;
  const std::lock_guard lock(mutex_);
  // It returns at once. By the specification, to have seen the status is not to have seen the results.
  check(cl().WaitForEvents(1, &event), "wait for the device");
  completed_ = std::max(completed_.load(), marker.ticket);
  while (!backlog_.empty() && is_done(backlog_.front().ticket)) backlog_.pop_front();
  if (is_idle()) lanes_.forget_uses();
  released = take_finished();
}

void Queue::finish() {
  refuse_forked_child();
  if (is_idle()) return;
  std::unique_lock lock(mutex_);
  const Marker marker = mark();
  lock.unlock();
  wait(marker);
}

void Queue::limit_backlog() {
  if (submitted_ < last_marked_ + kCommandsBetweenMarkers) return;
  std::unique_lock lock(mutex_);
  backlog_.push_back(mark());
  if (backlog_.size() <= kMarkersOutstanding) return;
  const Marker oldest = std::move(backlog_.front());
  backlog_.pop_front();
  lock.unlock();
  wait(oldest);
}

void Queue::keep_until_done(std::shared_ptr<const void> owner) {
  const std::lock_guard lock(mutex_);
  if (!is_idle()) kept_.emplace_back(submitted_, std::move(owner));
}

bool Queue::copy_if_idle(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                         std::int64_t bytes) {
  const BlockingSection section;
  const std::lock_guard lock(mutex_);
  if (!is_idle()) return false;
  if (!copier_) copier_.emplace(context(), queue_, !device_.shares_host_memory && !device_.is_simulator);
  check(copier_->copy(direction, buffer, offset, memory, bytes), action_of(direction));
  return true;
}

// A blocking copy behind a long kernel would shut out all threads, and Ctrl-C. This one may outlast an
// interrupted wait, so it cannot use the caller's memory.
void Queue::copy_in_turn(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                         std::int64_t bytes) {
  const std::shared_ptr<std::byte> own = allocate_host_memory(bytes);
  {
    const BlockingSection section;
    if (direction == CopyDirection::ToDevice) std::memcpy(own.get(), memory, bytes);
    const auto enqueue = [&](cl_command_queue lane) {
      return enqueue_copy(lane, direction, buffer, offset, own.get(), bytes, false);
    };
    check(submit_to(queue_, {&buffer, 1}, enqueue), action_of(direction));
    keep_until_done(own);
  }
  finish();
  const BlockingSection section;
  if (direction == CopyDirection::ToHost) std::memcpy(memory, own.get(), bytes);
}

void Queue::copy(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                 std::int64_t bytes) {
  if (bytes == 0) return;
  finish();
  const bool sends = direction == CopyDirection::ToDevice;
  const Stopwatch stopwatch;
  for (std::int64_t done = 0, length = 0; done < bytes; done += length) {
    if (done > 0) embedder().check_interrupt();
    length = std::min(bytes - done, kBytesBetweenInterrupts);
    if (copy_if_idle(direction, buffer, offset + done, memory + done, length)) continue;
    length = std::min(length, kBytesInTurn);
    copy_in_turn(direction, buffer, offset + done, memory + done, length);
  }
  count(sends ? stats.bytes_to_device : stats.bytes_to_host, bytes);
  stopwatch.report(sends ? Activity::ToDevice : Activity::ToHost, "", device_, bytes);
}

void Queue::write(cl_mem buffer, std::int64_t offset, const void* source, std::int64_t bytes) {
  copy(CopyDirection::ToDevice, buffer, offset, static_cast<std::byte*>(const_cast<void*>(source)), bytes);
}

void Queue::read(cl_mem buffer, std::int64_t offset, void* destination, std::int64_t bytes) {
  copy(CopyDirection::ToHost, buffer, offset, static_cast<std::byte*>(destination), bytes);
}

}  // namespace pyker::runtime
