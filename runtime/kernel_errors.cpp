#include "runtime/kernel_errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>

#include "runtime/errors.h"
#include "runtime/opencl/backend.h"

namespace pyker::runtime {
namespace {

/// A zeroed record on the device, and the host memory that it is copied to.
struct Slot {
  Owned<cl_mem> buffer;
  abi::ErrorRecord* copy = nullptr;
};

}  // namespace

struct ErrorWatch {
  enum class State : std::uint8_t {
    Open,     // Further launches may share the slot.
    Copying,  // The slot is on its way to the host, as the command `ticket`.
    Failed,   // `record` holds an error that its own thread has not been told of.
    Settled,
  };

  std::uint64_t serial = 0;
  State state = State::Open;
  Queue* queue = nullptr;
  std::uint64_t thread = 0;
  std::shared_ptr<const abi::EntryPoint> entry_point;
  std::vector<std::uint64_t> outputs;
  Slot slot;
  Ticket ticket = 0;
  abi::ErrorRecord record;
  /// The other threads that have been told of the error.
  std::vector<std::uint64_t> readers;
};

namespace {

using Watch = std::shared_ptr<ErrorWatch>;
using State = ErrorWatch::State;

constexpr std::size_t kMaxOpenWatches = 128;
// For each thread, and for each array. More would tell the user nothing new.
constexpr std::ptrdiff_t kMaxFailuresKept = 16;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

std::uint64_t this_thread() {
  thread_local const std::uint64_t id = next_id();
  return id;
}

/// The slots of one device.
class SlotSupply {
 public:
  Slot take(Queue& queue) {
    if (spare_.empty()) spare_.push_back({nullptr, new_copy(queue)});
    if (!spare_.back().buffer) spare_.back().buffer = new_buffer(queue);
    Slot slot = std::move(spare_.back());
    spare_.pop_back();
    return slot;
  }

  void give_back(Slot slot, const Device& device) {
    // Oclgrind would give the next new buffer this one's record of unset bytes.
    if (slot.copy->site != 0 && device.is_simulator) retired_.push_back(std::move(slot.buffer));
    if (slot.copy->site != 0) slot.buffer.reset();
    spare_.push_back(std::move(slot));
  }

 private:
  abi::ErrorRecord* new_copy(Queue& queue) {
    if (pinned_used_ == Queue::kPinnedScratchBytes / sizeof(abi::ErrorRecord))
      return &unpinned_.emplace_back();
    return static_cast<abi::ErrorRecord*>(queue.pinned_scratch()) + pinned_used_++;
  }

  static Owned<cl_mem> new_buffer(Queue& queue) {
    cl_int status = CL_SUCCESS;
    abi::ErrorRecord zeroed;
    Owned<cl_mem> buffer(cl().CreateBuffer(queue.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                           sizeof zeroed, &zeroed, &status));
    check(status, "allocate an error slot");
    return buffer;
  }

  std::vector<Slot> spare_;
  std::vector<Owned<cl_mem>> retired_;
  std::size_t pinned_used_ = 0;
  std::deque<abi::ErrorRecord> unpinned_;
};

/// Every watch that nobody has heard the end of, oldest first. `mutex` also guards all watches and
/// PendingErrors.
struct Ledger {
  std::mutex mutex;
  std::vector<Watch> open;
  std::map<Queue*, std::deque<Watch>> copying;
  std::vector<Watch> failed;
  std::map<Queue*, SlotSupply> slots;

  void start_copy(const Watch& watch) {
    const cl_int status =
        watch->queue->submit(std::array{watch->slot.buffer.get()}, [&](cl_command_queue queue) {
          return cl().EnqueueReadBuffer(queue, watch->slot.buffer.get(), CL_FALSE, 0,
                                        sizeof(abi::ErrorRecord), watch->slot.copy, 0, nullptr, nullptr);
        });
    check(status, "read an error slot");
    watch->state = State::Copying;
    watch->ticket = watch->queue->last_ticket();
    copying[watch->queue].push_back(watch);
    const Watch copied = watch;  // `watch` may be an element of `open`.
    std::erase(open, copied);
  }

  /// Looks at the copies that are known to have arrived.
  void collect() {
    for (auto& [queue, watches] : copying) {
      for (; !watches.empty() && queue->is_done(watches.front()->ticket); watches.pop_front()) {
        ErrorWatch& watch = *watches.front();
        watch.record = *watch.slot.copy;
        watch.state = watch.record.site != 0 ? State::Failed : State::Settled;
        slots[queue].give_back(std::move(watch.slot), queue->device());
        if (watch.state == State::Failed) failed.push_back(watches.front());
      }
    }
    if (std::ssize(failed) > kMaxFailuresKept) drop_excess_failures();
  }

  /// Those that an array holds stay, since the earlier ones may all be read, and these not.
  void drop_excess_failures() {
    std::map<std::uint64_t, std::ptrdiff_t> counts;
    std::erase_if(failed, [&](const Watch& watch) {
      return ++counts[watch->thread] > kMaxFailuresKept && watch.use_count() == 1;
    });
  }

  const Watch& watch_for(Queue& queue, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                         std::span<PendingErrors* const> outputs) {
    const std::uint64_t thread = this_thread();
    for (auto it = open.rbegin(); it != open.rend(); ++it) {
      const ErrorWatch& watch = **it;
      if (watch.entry_point == entry_point && watch.thread == thread && watch.queue == &queue &&
          std::ranges::equal(watch.outputs, outputs, {}, {}, &PendingErrors::id)) {
        return *it;
      }
    }
    if (open.size() >= kMaxOpenWatches) start_copy(open.front());
    collect();
    auto watch =
        std::make_shared<ErrorWatch>(ErrorWatch{next_id(), State::Open, &queue, thread, entry_point});
    for (const PendingErrors* output : outputs) watch->outputs.push_back(output->id);
    watch->slot = slots[&queue].take(queue);
    return open.emplace_back(std::move(watch));
  }

  /// Each different failure among `watches` that is news to this thread.
  std::vector<KernelError> take_failures(const std::vector<Watch>& watches);
};

Ledger& ledger() {
  static Ledger& instance = *new Ledger;
  return instance;
}

KernelError error_of(const ErrorWatch& watch) {
  const std::vector<abi::ErrorSite>& sites = watch.entry_point->error_sites;
  const auto index = static_cast<std::size_t>(watch.record.site) - 1;
  if (index >= sites.size()) {
    return {"RuntimeError", fmt::format("the kernel {} reported the unknown error {}",
                                        watch.entry_point->name, watch.record.site)};
  }
  return {sites[index].exception, abi::describe(sites[index], watch.record)};
}

std::vector<KernelError> Ledger::take_failures(const std::vector<Watch>& watches) {
  std::vector<KernelError> errors;
  for (const Watch& watch : watches) {
    if (watch->state != State::Failed) continue;
    if (watch->thread == this_thread()) {
      watch->state = State::Settled;
    } else if (std::ranges::count(watch->readers, this_thread()) == 0) {
      watch->readers.push_back(this_thread());
    } else {
      continue;
    }
    KernelError error = error_of(*watch);
    const auto same = [&](const KernelError& other) {
      return std::string_view(other.what()) == error.what();
    };
    if (std::ranges::none_of(errors, same)) errors.push_back(std::move(error));
  }
  std::erase_if(failed,
                [](const Watch& watch) { return watch->state == State::Settled || !watch->readers.empty(); });
  return errors;
}

void throw_if_any(const std::vector<KernelError>& errors) {
  if (errors.empty()) return;
  std::string message = errors.front().what();
  for (const KernelError& error : std::span(errors).subspan(1)) {
    message += fmt::format("\nAnother launch raised {}: {}", error.exception(), error.what());
  }
  throw KernelError(errors.front().exception(), message);
}

/// Drops what needs no more watching, and any duplicates.
void tidy(std::vector<Watch>& watches) {
  // By age, so that the first error to be raised is the cause of the others.
  std::ranges::sort(watches, {}, &ErrorWatch::serial);
  watches.erase(std::unique(watches.begin(), watches.end()), watches.end());
  std::ptrdiff_t failures = 0;
  std::erase_if(watches, [&](const Watch& watch) {
    return watch->state == State::Settled || (watch->state == State::Failed && ++failures > kMaxFailuresKept);
  });
}

template <typename Predicate>
std::vector<KernelError> drain(Predicate is_wanted) {
  refuse_forked_child();
  Ledger& all = ledger();
  std::unique_lock lock(all.mutex);
  for (const Watch& watch : std::vector(all.open)) {
    if (is_wanted(watch)) all.start_copy(watch);
  }
  lock.unlock();
  for (Queue* queue : Queue::all_started()) queue->finish();
  lock.lock();
  all.collect();
  std::vector<Watch> wanted;
  std::ranges::copy_if(all.failed, std::back_inserter(wanted), is_wanted);
  std::erase_if(all.failed, is_wanted);
  tidy(wanted);
  return all.take_failures(wanted);
}

}  // namespace

PendingErrors::PendingErrors() : id(next_id()) {}

WatchedLaunch::WatchedLaunch(Queue& queue, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                             std::span<PendingErrors* const> inputs, std::span<PendingErrors* const> outputs)
    : lock_(ledger().mutex) {
  const Watch* own = nullptr;
  if (std::ranges::count(entry_point->parameters, abi::Parameter::Kind::ErrorSlot, &abi::Parameter::kind) >
      0) {
    own = &ledger().watch_for(queue, entry_point, outputs);
    slot_ = (*own)->slot.buffer.get();
  }
  for (PendingErrors* output : outputs) {
    std::vector<Watch>& watches = output->watches;
    const std::size_t before = watches.size();
    for (const PendingErrors* input : inputs) {
      if (input != output) watches.insert(watches.end(), input->watches.begin(), input->watches.end());
    }
    if (own != nullptr && (watches.empty() || watches.back() != *own)) watches.push_back(*own);
    if (watches.size() != before) tidy(watches);
  }
}

void share_errors(PendingErrors& first, PendingErrors& second) {
  const std::lock_guard lock(ledger().mutex);
  first.watches.insert(first.watches.end(), second.watches.begin(), second.watches.end());
  tidy(first.watches);
  second.watches = first.watches;
}

void raise_pending(PendingErrors& errors, Queue* queue) {
  if (queue != nullptr) refuse_forked_child();
  Ledger& all = ledger();
  std::vector<Queue*> queues;
  if (queue != nullptr) queues.push_back(queue);

  std::unique_lock lock(all.mutex);
  const std::vector<Watch> watches = errors.watches;
  for (const Watch& watch : watches) {
    if (watch->state == State::Open) {
      refuse_forked_child();
      all.start_copy(watch);
    }
    if (watch->state == State::Copying && std::ranges::count(queues, watch->queue) == 0) {
      queues.push_back(watch->queue);
    }
  }
  lock.unlock();
  for (Queue* busy : queues) busy->finish();
  lock.lock();
  all.collect();
  const std::vector<KernelError> failures = all.take_failures(watches);
  tidy(errors.watches);
  throw_if_any(failures);
}

void raise_errors_of_this_thread() {
  throw_if_any(drain([thread = this_thread()](const Watch& watch) { return watch->thread == thread; }));
}

std::vector<std::string> take_unseen_errors() {
  std::vector<std::string> texts;
  for (const KernelError& error : drain([](const Watch&) { return true; })) {
    texts.push_back(fmt::format("{}: {}", error.exception(), error.what()));
  }
  return texts;
}

std::size_t count_error_watches() {
  Ledger& all = ledger();
  const std::lock_guard lock(all.mutex);
  std::size_t count = all.open.size() + all.failed.size();
  for (const auto& [queue, watches] : all.copying) count += watches.size();
  return count;
}

}  // namespace pyker::runtime
