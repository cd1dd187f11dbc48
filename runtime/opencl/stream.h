// A queue of the user's own on one device: its work may overlap with that of others.
#pragma once

#include <memory>

#include "runtime/array.h"
#include "runtime/opencl/backend.h"

namespace pyker::runtime::opencl {

/// A point in a stream.
class Event {
 public:
  Event(OpenCLBackend& backend, SharedEvent event) : backend_(&backend), event_(std::move(event)) {}
  /// Retains another library's cl_event.
  static Event adopt(const Device& device, void* handle);

  bool is_done() const;
  void wait() const;
  /// By the device's clock. Waits.
  std::uint64_t nanoseconds() const;
  cl_event handle() const { return event_.get(); }

 private:
  friend class Stream;

  OpenCLBackend* backend_;
  SharedEvent event_;
  /// The array, if any, whose errors a wait raises.
  std::shared_ptr<Storage> source_;
};

class Stream {
 public:
  /// `foreign`, if given, is another library's in-order cl_command_queue in the device's context.
  explicit Stream(const Device& device, void* foreign = nullptr);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Until the matching `leave`, the calling thread's commands for the device go here.
  void enter() const { backend_.enter_stream(queue_); }
  static void leave() { OpenCLBackend::leave_stream(); }

  cl_command_queue handle() const { return queue_; }
  Event record() const;
  /// Later commands wait for it. If it is on another device, the host waits now.
  void wait_for(const Event& event) const;

  /// Neither waits for the copy. The two arrays are dense, and laid out alike; the storage is not shared.
  Event upload(const Array& target, const HostArray& source) const;
  Event download(const HostArray& target, const Array& source) const;

 private:
  Event copy(const Array& array, const HostArray& host, CopyDirection direction) const;

  OpenCLBackend& backend_;
  cl_command_queue queue_;
};

}  // namespace pyker::runtime::opencl
