#include "runtime/opencl/stream.h"

#include <stdexcept>

#include "runtime/stats.h"

namespace pyker::runtime::opencl {

Event Event::adopt(const Device& device, void* handle) {
  OpenCLBackend& backend = OpenCLBackend::of(device);
  const auto event = static_cast<cl_event>(handle);
  check(cl().RetainEvent(event), "adopt an event");
  return {backend, SharedEvent(event, Release())};
}

bool Event::is_done() const {
  refuse_forked_child();
  if (!has_ended(event_.get())) return false;
  backend_->wait_for(event_);
  return true;
}

void Event::wait() const {
  refuse_forked_child();
  backend_->wait_for(event_);
  if (source_) raise_pending(source_->errors(), nullptr);
}

std::uint64_t Event::nanoseconds() const {
  wait();
  cl_ulong time = 0;
  check(cl().GetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
        "read the time of an event");
  return time;
}

Stream::Stream(const Device& device, void* foreign)
    : backend_(OpenCLBackend::of(device)),
      queue_(backend_.take_queue(static_cast<cl_command_queue>(foreign))) {}

Stream::~Stream() { backend_.give_back(queue_); }

Event Stream::record() const {
  refuse_forked_child();
  SharedEvent event;
  backend_.submit_to(queue_, {}, [&](cl_command_queue queue) {
    event = mark_and_flush(queue);
    return CL_SUCCESS;
  });
  return {backend_, event};
}

void Stream::wait_for(const Event& event) const {
  if (event.backend_ != &backend_) return event.backend_->wait_for(event.event_);
  refuse_forked_child();
  backend_.submit_to(queue_, {}, [&](cl_command_queue queue) {
    make_wait(queue, event.event_);
    return CL_SUCCESS;
  });
}

Event Stream::copy(const Array& array, const HostArray& host, CopyDirection direction) const {
  refuse_forked_child();
  if (!is_laid_out_as(host, array.layout))
    throw std::invalid_argument("a copy that does not wait needs two contiguous arrays in the same order");
  const Buffer buffer = array.storage->move_to(backend_.device()).buffer;
  const auto [begin, end] = array.layout.extent();
  if (begin == end) return record();
  backend_.start_copy_on(queue_, direction, buffer.get(), begin, host.lowest_byte(), end - begin);
  const bool is_upload = direction == CopyDirection::ToDevice;
  count(is_upload ? stats.bytes_to_device : stats.bytes_to_host, end - begin);
  if (is_upload) array.storage->record_write();
  try {
    Event done = record();
    backend_.keep_until(done.event_, host.owner);
    return done;
  } catch (...) {
    backend_.keep_until_done(host.owner);
    throw;
  }
}

Event Stream::upload(const Array& target, const HostArray& source) const {
  target.storage->prepare_for_write();
  return copy(target, source, CopyDirection::ToDevice);
}

Event Stream::download(const HostArray& target, const Array& source) const {
  Event done = copy(source, target, CopyDirection::ToHost);
  done.source_ = source.storage;
  return done;
}

}  // namespace pyker::runtime::opencl
