// A device's further command queues, and the order between commands on different ones.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/opencl/api.h"

namespace pyker::runtime {

using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

/// An event for all that is in the queue so far, which is also started.
SharedEvent mark_and_flush(cl_command_queue lane);

/// Commands that use one buffer run in the order in which they were submitted. Its Queue's mutex guards it.
class Lanes {
 public:
  bool empty() const { return all_.empty() && !has_adopted_; }
  /// One that nobody has, or else a new one.
  cl_command_queue take(cl_context context, cl_device_id device);
  /// Another library's queue, which is kept until it is given back.
  cl_command_queue adopt(cl_command_queue foreign);
  /// What is left in an adopted one comes before the next command on `main`.
  void give_back(cl_command_queue lane, cl_command_queue main);

  /// These go round the enqueueing of a command on any queue of the device.
  void before_command(cl_command_queue lane, std::span<const cl_mem> buffers) const;
  void after_command(cl_command_queue lane, std::span<const cl_mem> buffers);

  /// Makes what comes next on `main` wait for all lanes.
  void join(cl_command_queue main) const;
  /// For when all commands have ended.
  void forget_uses() { last_uses_.clear(); }

 private:
  struct Use {
    cl_command_queue lane = nullptr;
    SharedEvent end;
  };

  std::vector<Owned<cl_command_queue>> all_;
  std::vector<cl_command_queue> spare_;
  std::vector<Owned<cl_command_queue>> adopted_;
  bool has_adopted_ = false;
  std::unordered_map<cl_mem, Use> last_uses_;
};

void make_wait(cl_command_queue lane, const SharedEvent& event);

}  // namespace pyker::runtime
