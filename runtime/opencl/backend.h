// A device's context and its in-order queue. Streams add lanes to it, which every wait here takes in.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/device.h"
#include "runtime/opencl/command_queues.h"
#include "runtime/opencl/pinned_copier.h"

namespace pyker::runtime {

class MemoryPool;

/// Commands are numbered from 1 in the order in which they run.
using Ticket = std::uint64_t;

/// Throws a DeviceError in a forked child, where any call of the driver could hang.
void refuse_forked_child();

/// Only a wait makes what the command wrote visible to the host.
bool has_ended(cl_event event);

/// Lasts as long as the process: drivers do not survive being torn down at exit.
class Queue {
 public:
  /// Made at first use. `device` is not the host.
  static Queue& of(const Device& device);
  static std::vector<Queue*> all_started();

  const Device& device() const { return device_; }
  cl_device_id device_id() const { return static_cast<cl_device_id>(device_.opencl_id); }
  cl_context context() const { return context_.get(); }
  MemoryPool& pool() const { return *pool_; }

  /// Calls `enqueue(queue)`, which must not block and may use `buffers`, with all other threads shut out.
  /// Returns its status.
  template <typename Enqueue>
  cl_int submit(std::span<const cl_mem> buffers, Enqueue&& enqueue) {
    return submit_to(lane_of_this_thread(), buffers, std::forward<Enqueue>(enqueue));
  }

  template <typename Enqueue>
  cl_int submit_to(cl_command_queue lane, std::span<const cl_mem> buffers, Enqueue&& enqueue) {
    const std::lock_guard lock(mutex_);
    const bool is_tracked = !lanes_.empty() && !buffers.empty();
    if (is_tracked) lanes_.before_command(lane, buffers);
    const cl_int status = enqueue(lane);
    if (status != CL_SUCCESS) return status;
    ++submitted_;
    if (is_tracked) note_use(lane, buffers);
    return status;
  }

  /// `foreign`, if given, is another library's in-order queue in this context.
  cl_command_queue take_lane(cl_command_queue foreign = nullptr);
  cl_command_queue main_lane() const { return queue_; }
  void give_back(cl_command_queue lane);
  /// Those that the calling thread has entered, the innermost last.
  static std::vector<std::pair<const Queue*, cl_command_queue>>& chosen_lanes();
  /// For an event that has been flushed.
  void wait_for(const SharedEvent& event) { wait({event}); }
  /// Holds `owner` until the event has ended.
  void keep_until(SharedEvent event, std::shared_ptr<const void> owner);

  /// Has the device start on what was submitted.
  void flush();

  Ticket last_ticket() const { return submitted_; }
  bool is_done(Ticket ticket) const { return completed_ >= ticket; }
  bool is_idle() const { return is_done(submitted_); }

  /// Waits for all that was submitted. This and all other waits may be interrupted, and throw then.
  void finish();

  /// Waits if the host is very far ahead of the device, since drivers let a queue grow without limit.
  void limit_backlog();

  /// Whether a wait was interrupted, and the work that it waited for may still be running.
  bool has_interrupted_work() const { return !is_done(interrupted_); }

  /// Holds `owner` until all that was submitted is done. A running kernel cannot be cancelled.
  void keep_until_done(std::shared_ptr<const void> owner);

  /// These wait for earlier commands, then for the copy.
  void write(cl_mem buffer, std::int64_t offset, const void* source, std::int64_t bytes);
  void read(cl_mem buffer, std::int64_t offset, void* destination, std::int64_t bytes);

  /// Host memory that the device can copy to while the host goes on. It is never freed.
  void* pinned_scratch() const { return pinned_scratch_.memory; }
  static constexpr std::size_t kPinnedScratchBytes = std::size_t{64} << 10;

 private:
  struct Marker {
    SharedEvent event;
    Ticket ticket = 0;
  };

  explicit Queue(const Device& device);

  cl_command_queue lane_of_this_thread() const;
  /// These three with `mutex_` held.
  Marker mark();
  void note_use(cl_command_queue lane, std::span<const cl_mem> buffers);
  std::vector<std::shared_ptr<const void>> take_finished();

  void wait(const Marker& marker);
  void copy(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
            std::int64_t bytes);
  /// False, with nothing done, if another thread has work on the device.
  bool copy_if_idle(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                    std::int64_t bytes);
  void copy_in_turn(CopyDirection direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                    std::int64_t bytes);

  const Device& device_;
  Owned<cl_context> context_;
  /// These are released only if the constructor fails.
  Owned<cl_command_queue> owned_queue_;
  PinnedArea pinned_scratch_;
  cl_command_queue queue_ = nullptr;
  MemoryPool* pool_ = nullptr;

  std::atomic<Ticket> submitted_{0};
  std::atomic<Ticket> completed_{0};
  std::atomic<Ticket> interrupted_{0};
  std::atomic<Ticket> last_marked_{0};

  /// Also held around flushes and copies: Oclgrind and NVIDIA's driver crash if two threads overlap there.
  std::mutex mutex_;
  std::deque<Marker> backlog_;
  std::deque<std::pair<Ticket, std::shared_ptr<const void>>> kept_;
  std::vector<std::pair<SharedEvent, std::shared_ptr<const void>>> kept_for_events_;
  Lanes lanes_;
  SharedEvent earlier_work_;
  std::optional<PinnedCopier> copier_;
};

}  // namespace pyker::runtime
