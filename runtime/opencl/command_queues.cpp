#include "runtime/opencl/command_queues.h"

#include <algorithm>

#include "runtime/errors.h"

namespace pyker::runtime::opencl {

SharedEvent mark(cl_command_queue queue) {
  cl_event event = nullptr;
  check(cl().EnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "mark a place in a queue");
  return {event, Release()};
}

SharedEvent mark_and_flush(cl_command_queue queue) {
  SharedEvent event = mark(queue);
  check(cl().Flush(queue), "start the device's work");
  return event;
}

void make_wait(cl_command_queue queue, const SharedEvent& event) {
  cl_event handle = event.get();
  check(cl().EnqueueMarkerWithWaitList(queue, 1, &handle, nullptr), "make a queue wait for another");
}

cl_command_queue StreamQueues::take(cl_command_queue foreign, cl_command_queue main, cl_context context,
                                    cl_device_id device) {
  if (empty()) earlier_work_ = mark_and_flush(main);
  if (foreign != nullptr) {
    make_wait(foreign, earlier_work_);
    check(cl().RetainCommandQueue(foreign), "adopt a queue");
    return adopted_.emplace_back(foreign).get();
  }
  if (spare_.empty()) {
    cl_int status = CL_SUCCESS;
    Owned<cl_command_queue> made(
        cl().CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "make a queue");
    make_wait(made.get(), earlier_work_);
    return all_.emplace_back(std::move(made)).get();
  }
  cl_command_queue queue = spare_.back();
  spare_.pop_back();
  return queue;
}

void StreamQueues::give_back(cl_command_queue queue, cl_command_queue main) {
  const auto adopted = std::ranges::find(adopted_, queue, &Owned<cl_command_queue>::get);
  if (adopted == adopted_.end()) return spare_.push_back(queue);
  try {
    make_wait(main, mark_and_flush(queue));
  } catch (const DeviceError&) {
    return;  // It stays among those that every wait takes in.
  }
  // A new queue may get its handle.
  for (auto& [buffer, use] : last_uses_) use.queue = use.queue == queue ? nullptr : use.queue;
  adopted_.erase(adopted);
}

void StreamQueues::before_command(cl_command_queue queue, std::span<const BufferHandle> buffers) const {
  for (BufferHandle buffer : buffers) {
    const auto use = last_uses_.find(buffer);
    if (use != last_uses_.end() && use->second.queue != queue) make_wait(queue, use->second.end);
  }
}

void StreamQueues::after_command(cl_command_queue queue, std::span<const BufferHandle> buffers) {
  const Use use{queue, mark_and_flush(queue)};
  for (BufferHandle buffer : buffers) {
    if (buffer != nullptr) last_uses_[buffer] = use;
  }
}

void StreamQueues::join(cl_command_queue main) const {
  for (const auto* queues : {&all_, &adopted_}) {
    for (const auto& queue : *queues) make_wait(main, mark_and_flush(queue.get()));
  }
}

}  // namespace pyker::runtime::opencl
