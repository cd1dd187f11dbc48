// The command queues of a device's streams, and the order between commands on different ones.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/backend.h"
#include "runtime/opencl/api.h"

namespace pyker::runtime::opencl {

/// An event for all that is in the queue so far.
SharedEvent mark(cl_command_queue queue);
/// The same, and that work is started.
SharedEvent mark_and_flush(cl_command_queue queue);
void make_wait(cl_command_queue queue, const SharedEvent& event);

/// Commands that use one buffer run in the order in which they were submitted. Its back end's mutex guards
/// it.
class StreamQueues {
 public:
  /// Whether no queue has ever been taken. Until one is, the uses of buffers need no tracking.
  bool empty() const { return earlier_work_ == nullptr; }
  /// Gives `foreign`, another library's queue, which is kept until it is given back. If that is null, gives a
  /// spare queue or a new one. Its commands come after all on `main` whose uses were not tracked.
  cl_command_queue take(cl_command_queue foreign, cl_command_queue main, cl_context context,
                        cl_device_id device);
  /// What is left in an adopted one comes before the next command on `main`.
  void give_back(cl_command_queue queue, cl_command_queue main);

  /// These surround the enqueueing of a command on any queue of the device.
  void before_command(cl_command_queue queue, std::span<const BufferHandle> buffers) const;
  void after_command(cl_command_queue queue, std::span<const BufferHandle> buffers);

  /// Makes what comes next on `main` wait for all queues.
  void join(cl_command_queue main) const;
  /// To be called when all commands have ended.
  void forget_uses() { last_uses_.clear(); }

 private:
  struct Use {
    cl_command_queue queue = nullptr;
    SharedEvent end;
  };

  std::vector<Owned<cl_command_queue>> all_;
  std::vector<cl_command_queue> spare_;
  std::vector<Owned<cl_command_queue>> adopted_;
  SharedEvent earlier_work_;
  std::unordered_map<BufferHandle, Use> last_uses_;
};

}  // namespace pyker::runtime::opencl
