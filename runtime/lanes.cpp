#include "runtime/lanes.h"

namespace pyker::runtime {

SharedEvent mark_and_flush(cl_command_queue lane) {
  cl_event event = nullptr;
  check(cl().EnqueueMarkerWithWaitList(lane, 0, nullptr, &event), "mark a place in a queue");
  SharedEvent owned(event, Release());
  check(cl().Flush(lane), "start the device's work");
  return owned;
}

void make_wait(cl_command_queue lane, const SharedEvent& event) {
  cl_event handle = event.get();
  check(cl().EnqueueMarkerWithWaitList(lane, 1, &handle, nullptr), "make a queue wait for another");
}

cl_command_queue Lanes::take(cl_context context, cl_device_id device) {
  if (spare_.empty()) {
    cl_int status = CL_SUCCESS;
    Owned<cl_command_queue> made(
        cl().CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "make a queue");
    return all_.emplace_back(std::move(made)).get();
  }
  cl_command_queue lane = spare_.back();
  spare_.pop_back();
  return lane;
}

void Lanes::before_command(cl_command_queue lane, std::span<const cl_mem> buffers) const {
  for (cl_mem buffer : buffers) {
    const auto use = last_uses_.find(buffer);
    if (use != last_uses_.end() && use->second.lane != lane) make_wait(lane, use->second.end);
  }
}

void Lanes::after_command(cl_command_queue lane, std::span<const cl_mem> buffers) {
  const Use use{lane, mark_and_flush(lane)};
  for (cl_mem buffer : buffers) {
    if (buffer != nullptr) last_uses_[buffer] = use;
  }
}

void Lanes::join(cl_command_queue main) const {
  for (const auto& lane : all_) make_wait(main, mark_and_flush(lane.get()));
}

}  // namespace pyker::runtime
