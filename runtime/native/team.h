// Shares the work-groups of one launch between the calling thread and a thread pool.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "abi/native.h"
#include "runtime/native/long_work.h"
#include "support/small_vector.h"

namespace Eigen {
class ThreadPoolInterface;
}

namespace pyker::runtime::native {

struct Job {
  using Slots = SmallVector<std::uint64_t, 32>;

  /// A Local parameter, which each thread has for itself.
  struct Workspace {
    std::size_t slot = 0;
    std::int64_t bytes = 0;
  };

  abi::NativeKernel kernel = nullptr;
  Slots slots;
  SmallVector<Workspace, 2> workspaces;
  std::int64_t groups = 0;
  LongWork* work = nullptr;
  /// The kernel's time for a group when it last ran, or 0. It is only a hint.
  std::atomic<float>* group_seconds = nullptr;
};

/// The caller starts alone, and calls for the others once the rest of the job is worth waking them for. It
/// never waits for a thread to arrive, so busy cores only cost their share.
class Team {
 public:
  /// With the caller. The others are started when they are first wanted.
  explicit Team(int threads);
  ~Team();

  /// For one thread at a time. Throws if the work is interrupted. No thread is in the kernel afterwards.
  void run(Job& job);

 private:
  class Run;
  class Worker;

  /// Each thread starts on its own slice of the groups, so that it meets the same memory in each launch.
  struct alignas(128) Slice {
    std::atomic<std::int64_t> next{0};
    std::int64_t end = 0;
  };

  void post(Run& run);
  void wake(int count);
  void serve();

  int threads_;
  std::vector<Slice> slices_;
  std::unique_ptr<Eigen::ThreadPoolInterface> pool_;
  alignas(128) std::atomic<std::uint64_t> posts_{0};
  std::atomic<Run*> posted_{nullptr};
  /// The pool's threads that may be reading `posted_`'s run.
  alignas(128) std::atomic<int> inside_{0};
  /// Those that are in `serve`, or on their way.
  alignas(128) std::atomic<int> awake_{0};
};

}  // namespace pyker::runtime::native
