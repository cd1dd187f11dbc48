// Errors that kernels raise on a device, from the launch until the thread that made it is told.
//
// Until then, each other thread that reads the launch's results is told too, once. After that, only a
// read tells the launcher: a pool's thread would get from `synchronize` an error of some earlier job.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>
#include "runtime/backend.h"

namespace pyker::runtime {

/// An error slot that launches may have written to.
struct ErrorWatch;

/// The launches that may have failed on the way to some data. Only this file's functions touch it.
struct PendingErrors {
  PendingErrors();
  PendingErrors(const PendingErrors&) = delete;
  PendingErrors& operator=(const PendingErrors&) = delete;

  /// Never reused, unlike an address.
  const std::uint64_t id;
  std::vector<std::shared_ptr<ErrorWatch>> watches;
};

/// Spans the enqueueing of one kernel, during which nobody reads error slots. It never waits for a device.
class WatchedLaunch {
 public:
  /// `outputs` take on the pending errors of `inputs`, and those of this launch.
  WatchedLaunch(Backend& backend, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                std::span<PendingErrors* const> inputs, std::span<PendingErrors* const> outputs);

  /// Null if the entry point has no ErrorSlot parameter.
  BufferHandle slot() const { return slot_; }

 private:
  std::lock_guard<std::mutex> lock_;
  BufferHandle slot_ = nullptr;
};

/// `outputs` take on the pending errors of `inputs`.
void inherit_errors(std::span<PendingErrors* const> inputs, std::span<PendingErrors* const> outputs);

/// In place of a WatchedLaunch, for one that is over: `outputs` take on the error in `record`, if there is
/// one.
void note_outcome(const abi::ErrorRecord& record, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                  std::span<PendingErrors* const> outputs);

/// Each takes on the other's.
void share_errors(PendingErrors& first, PendingErrors& second);

/// Waits for the launches behind `errors`, and for all on `backend` unless that is null. Throws a KernelError
/// if any of those behind `errors` failed, and that is news to this thread.
void raise_pending(PendingErrors& errors, Backend* backend);

/// Waits for every device, then does the same for the launches of the calling thread.
void raise_errors_of_this_thread();

/// Waits for every device, and returns the text of each error that nobody has been told of.
std::vector<std::string> take_unseen_errors();

/// How many slots are in use or hold an unreported error.
std::size_t count_error_watches();

}  // namespace pyker::runtime
