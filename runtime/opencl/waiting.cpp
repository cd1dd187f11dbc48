// OpenCLBackend's waits and streams.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <utility>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/backend.h"
#include "support/system.h"

namespace pyker::runtime::opencl {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// At most about a thousand commands are outstanding.
constexpr CommandId kCommandsBetweenMarkers = 256;
constexpr std::size_t kMarkersOutstanding = 3;

struct EnteredStream {
  const Backend* backend;
  cl_command_queue queue;
  const EnteredStream* outer;
};

/// A plain pointer, so that exit handlers can still read it.
thread_local const EnteredStream* innermost_stream = nullptr;

/// Raised whenever a watched event ends. One for all, so that a late callback has nothing to outlive.
struct CompletionSignal {
  std::mutex mutex;
  std::condition_variable raised;
  std::atomic<std::uint64_t> count{0};
};

CompletionSignal& completions() {
  static CompletionSignal& instance = *new CompletionSignal;
  return instance;
}

void CL_CALLBACK signal_completion(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {
  {
    const std::lock_guard lock(completions().mutex);
    ++completions().count;
  }
  completions().raised.notify_all();
}

/// The wait for a CPU device, whose kernels need the core that polling would take.
bool sleep_until_ended(cl_event event, Clock::time_point deadline) {
  while (true) {
    const std::uint64_t seen = completions().count;
    if (has_ended(event)) return true;
    std::unique_lock lock(completions().mutex);
    if (!completions().raised.wait_until(lock, deadline, [&] { return completions().count != seen; }))
      return false;
  }
}

/// The wait for others, whose drivers may run callbacks milliseconds late. Naps add about 1% to a long wait.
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

}  // namespace

void OpenCLBackend::flush_main_queue() {
  const std::lock_guard lock(mutex_);
  check(cl().Flush(queue_), "start the device's work");
}

void OpenCLBackend::flush() {
  if (!device().quirks.needs_no_flush) flush_main_queue();
  limit_backlog();
}

OpenCLBackend::Marker OpenCLBackend::mark_all() {
  streams_.join(queue_);
  Marker marker{mark(queue_), submitted_};
  last_marked_ = marker.command;
  return marker;
}

void OpenCLBackend::enter_stream(cl_command_queue queue) const {
  innermost_stream = new EnteredStream{this, queue, innermost_stream};
}

void OpenCLBackend::leave_stream() {
  if (innermost_stream != nullptr) delete std::exchange(innermost_stream, innermost_stream->outer);
}

bool OpenCLBackend::is_in_stream() const { return innermost_stream != nullptr; }

cl_command_queue OpenCLBackend::current_queue() const {
  for (const EnteredStream* stream = innermost_stream; stream != nullptr; stream = stream->outer) {
    if (stream->backend == this) return stream->queue;
  }
  return queue_;
}

cl_command_queue OpenCLBackend::take_queue(cl_command_queue foreign) {
  const std::lock_guard lock(mutex_);
  return streams_.take(foreign, queue_, context_, device_id());
}

void OpenCLBackend::give_back(cl_command_queue queue) {
  if (system::is_forked_child()) return;
  const std::lock_guard lock(mutex_);
  streams_.give_back(queue, queue_);
}

void OpenCLBackend::note_use(cl_command_queue queue, std::span<const BufferHandle> buffers) {
  try {
    streams_.after_command(queue, buffers);
  } catch (const DeviceUnable& error) {
    throw DeviceError(std::string(error.what()) + ", after a command had been enqueued");
  }
}

std::vector<std::shared_ptr<const void>> OpenCLBackend::take_finished() {
  std::vector<std::shared_ptr<const void>> released;
  for (; !kept_.empty() && is_done(kept_.front().first); kept_.pop_front())
    released.push_back(std::move(kept_.front().second));
  for (auto& [event, owner] : kept_for_events_) {
    if (owner && has_ended(event.get())) released.push_back(std::move(owner));
  }
  std::erase_if(kept_for_events_, [](const auto& kept) { return kept.second == nullptr; });
  return released;
}

void OpenCLBackend::keep_until(SharedEvent event, std::shared_ptr<const void> owner) {
  std::vector<std::shared_ptr<const void>> released;
  const std::lock_guard lock(mutex_);
  kept_for_events_.emplace_back(std::move(event), std::move(owner));
  released = take_finished();
}

void OpenCLBackend::wait(const Marker& marker) {
  cl_event event = marker.event.get();
  flush_main_queue();
  if (!has_ended(event)) {
    const bool is_signalled =
        device().uses_cpu_cores &&
        cl().SetEventCallback(event, CL_COMPLETE, signal_completion, nullptr) == CL_SUCCESS;
    const Clock::time_point start = Clock::now();
    const auto wait_a_while = [&] {
      const BlockingSection section;
      const Clock::time_point deadline = Clock::now() + kInterruptInterval;
      return is_signalled ? sleep_until_ended(event, deadline) : poll_until_ended(event, start, deadline);
    };
    while (!wait_a_while()) {
      try {
        embedder().check_interrupt();
      } catch (...) {
        interrupted_ = marker.command != 0 ? marker.command : submitted_.load();
        throw;
      }
    }
  }

  // Declared first, so that the owners' destructors run with the mutex free.
  std::vector<std::shared_ptr<const void>> released;
  const std::lock_guard lock(mutex_);
  // It returns at once. By the specification, to have seen the status is not to have seen the results.
  check(cl().WaitForEvents(1, &event), "wait for the device");
  completed_ = std::max(completed_.load(), marker.command);
  while (!backlog_.empty() && is_done(backlog_.front().command)) backlog_.pop_front();
  if (is_idle()) streams_.forget_uses();
  released = take_finished();
}

void OpenCLBackend::finish() {
  refuse_forked_child();
  if (is_idle()) return;
  std::unique_lock lock(mutex_);
  const Marker marker = mark_all();
  lock.unlock();
  wait(marker);
}

void OpenCLBackend::limit_backlog() {
  if (submitted_ < last_marked_ + kCommandsBetweenMarkers) return;
  std::unique_lock lock(mutex_);
  backlog_.push_back(mark_all());
  if (backlog_.size() <= kMarkersOutstanding) return;
  const Marker oldest = std::move(backlog_.front());
  backlog_.pop_front();
  lock.unlock();
  wait(oldest);
}

void OpenCLBackend::keep_until_done(const std::shared_ptr<const void>& owner) {
  const std::lock_guard lock(mutex_);
  if (!is_idle()) kept_.emplace_back(submitted_, owner);
}

}  // namespace pyker::runtime::opencl
