#include "runtime/opencl/command_queues.h"

#include <algorithm>

#include "runtime/errors.h"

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

cl_command_queue Lanes::adopt(cl_command_queue foreign) {
  check(cl().RetainCommandQueue(foreign), "adopt a queue");
  has_adopted_ = true;
  return adopted_.emplace_back(foreign).get();
}

void Lanes::give_back(cl_command_queue lane, cl_command_queue main) {
  const auto adopted = std::ranges::find(adopted_, lane, &Owned<cl_command_queue>::get);
  if (adopted == adopted_.end()) return spare_.push_back(lane);
  try {
    make_wait(main, mark_and_flush(lane));
  } catch (const DeviceError&) {
    return;  // It stays among those that every wait takes in.
  }
  // A new queue may get its handle.
  for (auto& [buffer, use] : last_uses_) use.lane = use.lane == lane ? nullptr : use.lane;
  adopted_.erase(adopted);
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
  for (const auto* lanes : {&all_, &adopted_}) {
    for (const auto& lane : *lanes) make_wait(main, mark_and_flush(lane.get()));
  }
}

}  // namespace pyker::runtime
