// Finds out, before each run of a parallel loop, how much of the order of its writes must be kept.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "ir/passes/parallel/inspect_writes.h"
#include "jit/tuned_kernel.h"

namespace pyker::jit {

/// Threads may share it.
class Inspector {
 public:
  struct Finding {
    /// If it is the host, nothing is known.
    const runtime::Device* device = nullptr;
    bool has_repeated_stores = false;
    bool product_may_leave_range = false;
    /// What ir::keep_last_stores needs, if stores are repeated.
    runtime::Array marks;
  };

  /// ir::make_inspector must be able to make one for the loop.
  Inspector(const ir::Module& loop, const ir::OrderedWrites& writes, const frontend::Options& options);

  /// `call` has only the loop's own arguments. It waits for the device.
  Finding inspect(const runtime::Call& call);

 private:
  /// Gives nothing if the call is left to the host.
  std::optional<std::uint64_t> take_fingerprint(const runtime::Call& call, const runtime::Device*& device);

  abi::Formula mark_count_;
  abi::Formula product_count_;
  TunedKernel inspector_;
  /// The first is for a loop with only stores, and the second for any other.
  std::unique_ptr<TunedKernel> fingerprinter_;
  std::unique_ptr<TunedKernel> range_test_;
  std::mutex mutex_;
  /// The latest fingerprints of stores among which no place came twice. Taking one is a pass over the indices
  /// in order, with no marks to clear or update. It comes from the data, so it cannot go stale.
  std::deque<std::uint64_t> distinct_;
};

}  // namespace pyker::jit
