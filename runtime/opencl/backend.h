// An OpenCL device's context and in-order queue. Streams add further queues, which every wait takes in.
#pragma once

#include <deque>
#include <mutex>

#include "runtime/backend.h"
#include "runtime/memory_pool.h"
#include "runtime/opencl/command_queues.h"
#include "runtime/opencl/pinned_copier.h"

namespace pyker::runtime::opencl {

/// Never destroyed: drivers do not survive being torn down at exit. waiting.cpp has its waits and streams.
class OpenCLBackend final : public Backend {
 public:
  /// A new device like `model`. It keeps `context`, which the caller has retained, or else makes its own.
  static Device& create_device(const Device& model, cl_context context = nullptr);
  /// Opened. Throws std::invalid_argument unless the device `runs_opencl`.
  static OpenCLBackend& of(const Device& device);

  void open() override;
  Device* partition(std::int64_t cores) const override;
  Buffer allocate(std::int64_t bytes) override;
  std::int64_t limit_memory(std::int64_t bytes) override { return pool_.set_limit(bytes); }
  Buffer wrap(std::byte* memory, std::int64_t bytes, bool is_written) override;
  void write_back(BufferHandle wrapped, std::int64_t bytes) override;
  ErrorSlot new_error_slot() override;
  void copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
            std::int64_t bytes) override;
  void start_copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
                  std::int64_t bytes) override {
    start_copy_on(current_queue(), direction, buffer, offset, memory, bytes);
  }
  void fill_with_zeros(BufferHandle buffer, std::int64_t bytes) override;
  std::unique_ptr<CompiledProgram> build(std::string_view source, const abi::EntryPoint& entry_point,
                                         const std::string& file) override;
  std::unique_ptr<CompiledProgram> load(const std::string& binary, const std::string& options) override;
  void launch(const KernelFunction& function, const abi::EntryPoint& entry_point,
              const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers,
              const WorkSizes& sizes) override;
  void flush() override;
  void finish() override;
  void keep_until_done(const std::shared_ptr<const void>& owner) override;
  bool is_in_stream() const override;

  cl_device_id device_id() const { return static_cast<cl_device_id>(device().handle); }
  cl_context context() const { return context_; }
  cl_command_queue main_queue() const { return queue_; }
  MemoryPool& pool() { return pool_; }

  /// Calls `enqueue(queue)`, which must not block and may use `buffers`, with all other threads shut out.
  /// Returns its status.
  template <typename Enqueue>
  cl_int submit_to(cl_command_queue queue, std::span<const BufferHandle> buffers, Enqueue&& enqueue) {
    const std::lock_guard lock(mutex_);
    const bool is_tracked = !streams_.empty() && !buffers.empty();
    if (is_tracked) streams_.before_command(queue, buffers);
    const cl_int status = enqueue(queue);
    if (status != CL_SUCCESS) return status;
    ++submitted_;
    if (is_tracked) note_use(queue, buffers);
    return status;
  }
  /// The same, on the queue of the calling thread's stream, or else on the main one.
  template <typename Enqueue>
  cl_int submit(std::span<const BufferHandle> buffers, Enqueue&& enqueue) {
    return submit_to(current_queue(), buffers, std::forward<Enqueue>(enqueue));
  }
  void start_copy_on(cl_command_queue queue, CopyDirection direction, BufferHandle buffer,
                     std::int64_t offset, void* memory, std::int64_t bytes);
  /// Does not wait. Tells `address` where the driver has mapped it.
  cl_int map_and_unmap(BufferHandle buffer, cl_map_flags flags, std::int64_t bytes, void*& address);

  /// A queue for a stream. `foreign`, if given, is another library's in-order queue in this context.
  cl_command_queue take_queue(cl_command_queue foreign);
  void give_back(cl_command_queue queue);
  /// Until the matching `leave_stream`, the calling thread's commands for this device go to `queue`.
  void enter_stream(cl_command_queue queue) const;
  static void leave_stream();

  /// The event must have been flushed.
  void wait_for(const SharedEvent& event) { wait({event}); }
  /// Holds `owner` until the event has ended.
  void keep_until(SharedEvent event, std::shared_ptr<const void> owner);
  /// Waits if the host is very far ahead of the device, since drivers let a queue grow without limit.
  void limit_backlog();

 private:
  struct Marker {
    SharedEvent event;
    CommandId command = 0;
  };

  OpenCLBackend(Device& device, cl_context context) : Backend(device), context_(context) {}

  /// Null if there is no room.
  Buffer create_buffer(std::int64_t size);
  cl_command_queue current_queue() const;
  /// These three with `mutex_` held.
  Marker mark_all();
  void note_use(cl_command_queue queue, std::span<const BufferHandle> buffers);
  std::vector<std::shared_ptr<const void>> take_finished();

  void flush_main_queue();
  void wait(const Marker& marker);
  /// False, with nothing done, if another thread has work on the device.
  bool copy_if_idle(CopyDirection direction, BufferHandle buffer, std::int64_t offset, std::byte* memory,
                    std::int64_t bytes);
  void copy_via_bounce_buffer(CopyDirection direction, BufferHandle buffer, std::int64_t offset,
                              std::byte* memory, std::int64_t bytes);

  std::atomic<bool> is_open_{false};
  cl_context context_;
  cl_command_queue queue_ = nullptr;
  MemoryPool pool_{*this, [this](std::int64_t size) { return create_buffer(size); }};
  /// Pinned, so that the device copies to them while the host goes on. Those that no slot has yet.
  std::span<abi::ErrorRecord> pinned_records_;
  std::atomic<CommandId> last_marked_{0};

  /// Also held around flushes and copies: Oclgrind and NVIDIA's driver crash if two threads overlap there.
  std::mutex mutex_;
  std::deque<Marker> backlog_;
  std::deque<std::pair<CommandId, std::shared_ptr<const void>>> kept_;
  std::vector<std::pair<SharedEvent, std::shared_ptr<const void>>> kept_for_events_;
  StreamQueues streams_;
  PinnedCopier copier_;
};

}  // namespace pyker::runtime::opencl
