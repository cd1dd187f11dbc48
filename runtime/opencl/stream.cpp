#include "runtime/opencl/stream.h"

#include <stdexcept>

#include "runtime/stats.h"

namespace pyker::runtime {

bool Event::is_done() const {
  refuse_forked_child();
  if (!has_ended(event_.get())) return false;
  queue_->wait_for(event_);
  return true;
}

void Event::wait() const {
  refuse_forked_child();
  queue_->wait_for(event_);
  if (source_) raise_pending(source_->errors(), nullptr);
}

std::uint64_t Event::nanoseconds() const {
  wait();
  cl_ulong time = 0;
  check(cl().GetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
        "read the time of an event");
  return time;
}

Stream::Stream(const Device& device, cl_command_queue foreign)
    : queue_(Queue::of(device)), lane_(queue_.take_lane(foreign)) {}

Stream::~Stream() { queue_.give_back(lane_); }

void Stream::enter() const { Queue::chosen_lanes().emplace_back(&queue_, lane_); }

void Stream::leave() {
  if (!Queue::chosen_lanes().empty()) Queue::chosen_lanes().pop_back();
}

Event Stream::record() const {
  refuse_forked_child();
  SharedEvent event;
  queue_.submit_to(lane_, {}, [&](cl_command_queue lane) {
    event = mark_and_flush(lane);
    return CL_SUCCESS;
  });
  return {queue_, event};
}

void Stream::wait_for(const Event& event) const {
  if (event.queue_ != &queue_) return event.queue_->wait_for(event.event_);
  refuse_forked_child();
  queue_.submit_to(lane_, {}, [&](cl_command_queue lane) {
    make_wait(lane, event.event_);
    return CL_SUCCESS;
  });
}

Event Stream::copy(const Array& array, const HostArray& host, bool is_upload) const {
  refuse_forked_child();
  if (!is_laid_out_as(host, array.layout))
    throw std::invalid_argument("a copy that does not wait needs two contiguous arrays in the same order");
  const Buffer buffer = array.storage->move_to(queue_.device()).buffer;
  const auto [begin, end] = array.layout.extent();
  if (begin == end) return record();
  std::byte* memory = host.data + host.layout.extent().begin;
  cl_mem handle = buffer.get();
  const cl_int status =
      queue_.submit_to(lane_, {&handle, 1}, [&, begin = begin, bytes = end - begin](cl_command_queue lane) {
        return enqueue_copy(lane, is_upload ? CopyDirection::ToDevice : CopyDirection::ToHost, handle, begin,
                            memory, bytes, false);
      });
  check(status, "start a copy");
  count(is_upload ? stats.bytes_to_device : stats.bytes_to_host, end - begin);
  if (is_upload) array.storage->record_write(queue_.last_ticket());
  try {
    Event done = record();
    queue_.keep_until(done.event_, host.owner);
    return done;
  } catch (...) {
    queue_.keep_until_done(host.owner);
    throw;
  }
}

Event Stream::upload(const Array& target, const HostArray& source) const {
  target.storage->prepare_for_write();
  return copy(target, source, true);
}

Event Stream::download(const HostArray& target, const Array& source) const {
  Event done = copy(source, target, false);
  done.source_ = source.storage;
  return done;
}

}  // namespace pyker::runtime
