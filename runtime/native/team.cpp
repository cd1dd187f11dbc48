#include "runtime/native/team.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "runtime/host_array.h"

namespace pyker::runtime::native {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<float>;

/// Less work than this is done sooner alone.
constexpr auto kWorthSharing = 8us;
/// How long a thread stays awake for the next launch, or for the end of this one.
constexpr auto kSpinTime = 200us;
/// Little at first, so that a launch of a few long groups is soon shared.
constexpr std::int64_t kFirstFuel = 1 << 10;
constexpr std::int64_t kFuel = 1 << 14;
constexpr std::int64_t kClaimsPerThread = 64;

/// The pool lasts as long as the process, and does without a thread that the system refuses.
struct DetachedThreads : Eigen::StlThreadEnvironment {
  struct EnvThread {
    void OnCancel() {}  // NOLINT(readability-identifier-naming)
  };

  static EnvThread* CreateThread(std::function<void()> work) {  // NOLINT(readability-identifier-naming)
    try {
      std::thread(std::move(work)).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    }
    return new EnvThread;
  }
};

}  // namespace

/// One thread's part in a job.
class Team::Worker : public abi::NativeContext {
 public:
  /// `slots` is this thread's to change. Throws OutOfMemory.
  Worker(const Job& job, std::uint64_t* slots, std::atomic<bool>& is_cancelled)
      : abi::NativeContext{refuel, kFirstFuel}, job_(job), slots_(slots), is_cancelled_(is_cancelled) {
    for (const Job::Workspace& each : job.workspaces) {
      const auto& memory =
          workspaces_.emplace_back(allocate_host_memory(std::max<std::int64_t>(each.bytes, 1)));
      slots[each.slot] = reinterpret_cast<std::uintptr_t>(memory.get());
    }
  }
  virtual ~Worker() = default;

  void run(std::int64_t first, std::int64_t end) {
    job_.kernel(slots_, this, first, end);
    groups_done += end - first;
  }

  /// Its own slice, and then what is left of the others.
  void run_slices(std::vector<Slice>& slices, std::size_t own) {
    const auto claim = std::max<std::int64_t>(job_.groups / (std::ssize(slices) * kClaimsPerThread), 1);
    for (std::size_t step = 0; step < slices.size(); ++step) {
      Slice& slice = slices[(own + step) % slices.size()];
      while (slice.next.load(std::memory_order_relaxed) < slice.end && !is_cancelled_) {
        const std::int64_t first = slice.next.fetch_add(claim, std::memory_order_relaxed);
        if (first < slice.end) run(first, std::min(first + claim, slice.end));
        attend();
      }
    }
  }

  std::int64_t groups_done = 0;

 protected:
  /// Called now and then, also from inside the kernel.
  virtual void attend() noexcept {}

 private:
  static std::int64_t refuel(abi::NativeContext* context) {
    auto& worker = *static_cast<Worker*>(context);
    worker.attend();
    return worker.is_cancelled_ ? 0 : kFuel;
  }

  const Job& job_;
  std::uint64_t* slots_;
  std::atomic<bool>& is_cancelled_;
  std::vector<std::shared_ptr<std::byte>> workspaces_;
};

/// The caller's part.
class Team::Run final : public Worker {
 public:
  Run(Team& team, Job& job, std::atomic<bool>& is_cancelled)
      : Worker(job, job.slots.data(), is_cancelled), job(job), is_cancelled(is_cancelled), team_(team) {}

  void to_the_end() {
    if (job.groups == 1 || team_.threads_ == 1) {
      run(0, claimed = job.groups);
    } else {
      with_others();
    }
    if (interruption_) std::rethrow_exception(interruption_);
  }

  const Job& job;
  std::atomic<bool>& is_cancelled;
  /// The groups that the caller took while it was alone.
  std::int64_t claimed = 0;

 private:
  void with_others() {
    start_ = Clock::now();
    job.work->attend(*start_);
    share_if_worth(Seconds(job.group_seconds->load(std::memory_order_relaxed)));
    while (!is_shared_ && claimed < job.groups && !is_cancelled) {
      // In growing steps, which are few for cheap groups, and leave most to others if those turn costly.
      const std::int64_t most = std::max<std::int64_t>(job.groups / (4 * std::int64_t{team_.threads_}), 1);
      const std::int64_t first = claimed;
      claimed = std::min(first + std::clamp<std::int64_t>(first, 1, most), job.groups);
      run(first, claimed);
      attend();
    }
    if (is_shared_) run_slices(team_.slices_, 0);
    const Clock::time_point end = Clock::now();
    if (groups_done > 0) job.group_seconds->store(each_group(end).count(), std::memory_order_relaxed);
    if (!is_shared_) return;
    team_.posted_ = nullptr;
    while (team_.inside_ != 0) {
      Clock::now() - end < kSpinTime ? std::this_thread::yield() : std::this_thread::sleep_for(20us);
      attend();
    }
  }

  Seconds each_group(Clock::time_point now) const {
    return Seconds(now - *start_) / static_cast<float>(std::max<std::int64_t>(groups_done, 1));
  }

  void share_if_worth(Seconds group) {
    if (is_shared_ || group * static_cast<float>(job.groups - claimed) < kWorthSharing) return;
    team_.post(*this);
    is_shared_ = true;
  }

  void attend() noexcept override {
    const Clock::time_point now = Clock::now();
    if (!start_) start_ = now;
    try {
      share_if_worth(each_group(now));
      if (!is_cancelled) job.work->attend(now);
    } catch (...) {
      // The kernel's frames cannot be unwound.
      interruption_ = std::current_exception();
      is_cancelled = true;
    }
  }

  Team& team_;
  std::optional<Clock::time_point> start_;
  bool is_shared_ = false;
  std::exception_ptr interruption_;
};

Team::Team(int threads) : threads_(threads), slices_(threads) {}

Team::~Team() = default;

void Team::run(Job& job) {
  std::atomic<bool> is_cancelled{false};
  Run(*this, job, is_cancelled).to_the_end();
}

void Team::post(Run& run) {
  if (!pool_)
    pool_ = std::make_unique<Eigen::ThreadPoolTempl<DetachedThreads>>(threads_ - 1, /*allow_spinning=*/false);
  const std::int64_t left = run.job.groups - run.claimed;
  const auto bound = [&](int thread) {
    return run.claimed + left / threads_ * thread + left % threads_ * thread / threads_;
  };
  for (int thread = 0; thread < threads_; ++thread) {
    slices_[thread].next.store(bound(thread), std::memory_order_relaxed);
    slices_[thread].end = bound(thread + 1);
  }
  posted_ = &run;
  ++posts_;
  const int missing = static_cast<int>(std::min<std::int64_t>(threads_ - 1, left)) - awake_;
  if (missing <= 0) return;
  awake_ += missing;
  wake(missing);
}

/// As a tree, since each waking is a system call.
void Team::wake(int count) {
  if (count == 0) return;
  pool_->Schedule([this, others = count - 1] {
    wake(others / 2);
    wake(others - others / 2);
    serve();
  });
}

void Team::serve() {
  Job::Slots slots;
  std::uint64_t seen = 0;
  for (Clock::time_point idle_since = Clock::now();; std::this_thread::yield()) {
    if (posts_ == seen) {
      if (Clock::now() - idle_since < kSpinTime) continue;
      --awake_;
      // A launch that has just been posted may have counted on this thread.
      if (posts_ == seen) return;
      ++awake_;
    }
    seen = posts_;
    ++inside_;
    if (const Run* run = posted_) {
      try {
        slots = run->job.slots;
        Worker(run->job, slots.data(), run->is_cancelled).run_slices(slices_, 1 + pool_->CurrentThreadId());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // With no memory for its workspaces, it leaves the work to those that have some.
      }
    }
    --inside_;
    idle_since = Clock::now();
  }
}

}  // namespace pyker::runtime::native
