// A queue of the user's own on one device: its work may overlap with that of others.
#pragma once

#include <memory>

#include "runtime/array.h"
#include "runtime/opencl/command_queues.h"

namespace pyker::runtime {

/// A point in a stream.
class Event {
 public:
  /// `source`, if any, is an array whose errors a wait raises.
  Event(Queue& queue, SharedEvent event, std::shared_ptr<Storage> source = nullptr)
      : queue_(&queue), event_(std::move(event)), source_(std::move(source)) {}

  bool is_done() const;
  void wait() const;
  /// By the device's clock. It waits.
  std::uint64_t nanoseconds() const;
  cl_event handle() const { return event_.get(); }

 private:
  friend class Stream;

  Queue* queue_;
  SharedEvent event_;
  std::shared_ptr<Storage> source_;
};

class Stream {
 public:
  /// `device` is not the host. `foreign` is as for Queue::take_lane.
  explicit Stream(const Device& device, cl_command_queue foreign = nullptr);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Until the matching `leave`, the calling thread's commands for the device go here.
  void enter() const;
  static void leave();

  cl_command_queue handle() const { return lane_; }
  Event record() const;
  /// Later commands wait for it. If it is on another device, the host waits now.
  void wait_for(const Event& event) const;

  /// Neither waits for the copy. The two arrays are dense, and laid out alike; the storage is not shared.
  Event upload(const Array& target, const HostArray& source) const;
  Event download(const HostArray& target, const Array& source) const;

 private:
  Event copy(const Array& array, const HostArray& host, bool is_upload) const;

  Queue& queue_;
  cl_command_queue lane_;
};

}  // namespace pyker::runtime
