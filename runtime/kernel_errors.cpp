#include "runtime/kernel_errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <utility>

#include "runtime/errors.h"
#include "support/system.h"
#include "support/system_process.h"

namespace pyker::runtime {

struct ErrorWatch {
  enum class State : std::uint8_t {
    Open,     // Further launches may share the slot.
    Copying,  // The slot is on its way to the host, as `command`.
    Failed,   // `record` holds an error that its own thread has not been told of.
    Resolved,
  };

  std::uint64_t serial = 0;
  State state = State::Open;
  Backend* backend = nullptr;
  std::uint64_t thread = 0;
  std::shared_ptr<const abi::EntryPoint> entry_point;
  std::vector<std::uint64_t> outputs;
  ErrorSlot slot;
  CommandId command = 0;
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

/// Every watch that nobody has heard the end of, oldest first. `mutex` also guards all watches and
/// PendingErrors.
struct ErrorTracker {
  std::mutex mutex;
  std::vector<Watch> open;
  std::map<Backend*, std::deque<Watch>> copying;
  std::vector<Watch> failed;
  std::map<Backend*, std::vector<ErrorSlot>> spare_slots;

  ErrorSlot take_slot(Backend& backend) {
    std::vector<ErrorSlot>& spare = spare_slots[&backend];
    if (spare.empty()) return backend.new_error_slot();
    const ErrorSlot slot = spare.back();
    if (slot.copy->site != 0) {
      static abi::ErrorRecord zeroed;
      backend.start_copy(CopyDirection::ToDevice, slot.buffer, 0, &zeroed, sizeof zeroed);
    }
    spare.pop_back();
    return slot;
  }

  void start_copy(const Watch& watch) {
    watch->backend->start_copy(CopyDirection::ToHost, watch->slot.buffer, 0, watch->slot.copy,
                               sizeof(abi::ErrorRecord));
    watch->state = State::Copying;
    watch->command = watch->backend->last_command();
    copying[watch->backend].push_back(watch);
    std::erase(open, Watch(watch));  // A copy, since `watch` may be an element of `open`.
  }

  /// Looks at the copies that are known to have arrived.
  void collect() {
    for (auto& [backend, watches] : copying) {
      for (; !watches.empty() && backend->is_done(watches.front()->command); watches.pop_front()) {
        ErrorWatch& watch = *watches.front();
        watch.record = *watch.slot.copy;
        watch.state = watch.record.site != 0 ? State::Failed : State::Resolved;
        spare_slots[backend].push_back(watch.slot);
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

  const Watch& watch_for(Backend& backend, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                         std::span<PendingErrors* const> outputs) {
    const std::uint64_t thread = this_thread();
    for (auto it = open.rbegin(); it != open.rend(); ++it) {
      const ErrorWatch& watch = **it;
      if (watch.entry_point == entry_point && watch.thread == thread && watch.backend == &backend &&
          std::ranges::equal(watch.outputs, outputs, {}, {}, &PendingErrors::id)) {
        return *it;
      }
    }
    if (open.size() >= kMaxOpenWatches) start_copy(open.front());
    collect();
    auto watch =
        std::make_shared<ErrorWatch>(ErrorWatch{next_id(), State::Open, &backend, thread, entry_point});
    for (const PendingErrors* output : outputs) watch->outputs.push_back(output->id);
    watch->slot = take_slot(backend);
    return open.emplace_back(std::move(watch));
  }

  /// In a forked child: the parent reports its own launches, so only an array that they wrote raises here.
  void disown_inherited() {
    open.clear();
    copying.clear();
    failed.clear();
  }

  /// Each different failure among `watches` that is news to this thread.
  std::vector<KernelError> take_failures(const std::vector<Watch>& watches);
};

ErrorTracker& tracker() {
  // The handler only sets a flag, since a driver's thread may fork while another is in the tracker.
  static std::atomic<bool> is_inherited{false};
  static ErrorTracker& instance = []() -> ErrorTracker& {
    system::call_in_each_forked_child([] { is_inherited = true; });
    return *new ErrorTracker;
  }();
  if (is_inherited && is_inherited.exchange(false)) instance.disown_inherited();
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

std::vector<KernelError> ErrorTracker::take_failures(const std::vector<Watch>& watches) {
  std::vector<KernelError> errors;
  for (const Watch& watch : watches) {
    if (watch->state != State::Failed) continue;
    if (watch->thread == this_thread()) {
      watch->state = State::Resolved;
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
  std::erase_if(
      failed, [](const Watch& watch) { return watch->state == State::Resolved || !watch->readers.empty(); });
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

/// Both are sorted by age, so that the first error to be raised is the cause of the others.
void merge_into(std::vector<Watch>& watches, std::span<const Watch> more) {
  const auto added = watches.insert(watches.end(), more.begin(), more.end());
  std::ranges::inplace_merge(watches, added, {}, &ErrorWatch::serial);
}

/// Drops what needs no more watching, and any duplicates.
void prune(std::vector<Watch>& watches) {
  if (!std::ranges::is_sorted(watches, {}, &ErrorWatch::serial))
    std::ranges::sort(watches, {}, &ErrorWatch::serial);
  watches.erase(std::unique(watches.begin(), watches.end()), watches.end());
  std::ptrdiff_t failures = 0;
  std::erase_if(watches, [&](const Watch& watch) {
    return watch->state == State::Resolved ||
           (watch->state == State::Failed && ++failures > kMaxFailuresKept);
  });
}

void pass_on(std::span<PendingErrors* const> inputs, const Watch* own,
             std::span<PendingErrors* const> outputs) {
  for (PendingErrors* output : outputs) {
    std::vector<Watch>& watches = output->watches;
    const std::size_t before = watches.size();
    for (const PendingErrors* input : inputs) {
      if (input != output) merge_into(watches, input->watches);
    }
    if (own != nullptr && (watches.empty() || watches.back() != *own)) merge_into(watches, {own, 1});
    if (watches.size() != before) prune(watches);
  }
}

template <typename Predicate>
std::vector<KernelError> drain(Predicate is_wanted) {
  ErrorTracker& all = tracker();
  std::unique_lock lock(all.mutex);
  for (const Watch& watch : std::vector(all.open)) {
    if (is_wanted(watch)) all.start_copy(watch);
  }
  lock.unlock();
  for (const Device* device : registered_devices()) {
    if (!device->runs_opencl || !system::is_forked_child()) device->backend->finish();
  }
  lock.lock();
  all.collect();
  std::vector<Watch> wanted;
  std::ranges::copy_if(all.failed, std::back_inserter(wanted), is_wanted);
  std::erase_if(all.failed, is_wanted);
  prune(wanted);
  return all.take_failures(wanted);
}

}  // namespace

PendingErrors::PendingErrors() : id(next_id()) {}

WatchedLaunch::WatchedLaunch(Backend& backend, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                             std::span<PendingErrors* const> inputs, std::span<PendingErrors* const> outputs)
    : lock_(tracker().mutex) {
  const Watch* own = nullptr;
  if (std::ranges::count(entry_point->parameters, abi::Parameter::Kind::ErrorSlot, &abi::Parameter::kind) >
      0) {
    own = &tracker().watch_for(backend, entry_point, outputs);
    slot_ = (*own)->slot.buffer;
  }
  pass_on(inputs, own, outputs);
}

void inherit_errors(std::span<PendingErrors* const> inputs, std::span<PendingErrors* const> outputs) {
  const std::lock_guard lock(tracker().mutex);
  pass_on(inputs, nullptr, outputs);
}

void note_outcome(const abi::ErrorRecord& record, const std::shared_ptr<const abi::EntryPoint>& entry_point,
                  std::span<PendingErrors* const> outputs) {
  if (record.site == 0) return;
  ErrorTracker& all = tracker();
  const std::lock_guard lock(all.mutex);
  const auto watch = std::make_shared<ErrorWatch>(ErrorWatch{.serial = next_id(),
                                                             .state = State::Failed,
                                                             .thread = this_thread(),
                                                             .entry_point = entry_point,
                                                             .record = record});
  pass_on({}, &watch, outputs);
  all.failed.push_back(watch);
  all.collect();
}

void share_errors(PendingErrors& first, PendingErrors& second) {
  const std::lock_guard lock(tracker().mutex);
  if (first.watches.empty() && second.watches.empty()) return;
  merge_into(first.watches, second.watches);
  prune(first.watches);
  second.watches = first.watches;
}

void raise_pending(PendingErrors& errors, Backend* backend) {
  ErrorTracker& all = tracker();
  // Another thread's native launch leaves its error only at its end.
  if (backend != nullptr && backend->device().is_native()) std::exchange(backend, nullptr)->finish();
  SmallVector<Backend*, 2> backends;
  if (backend != nullptr) backends.push_back(backend);

  std::unique_lock lock(all.mutex);
  if (backends.empty() && errors.watches.empty()) return;
  const std::vector<Watch> watches = errors.watches;
  for (const Watch& watch : watches) {
    if (watch->state == State::Open) {
      refuse_forked_child();
      all.start_copy(watch);
    }
    if (watch->state == State::Copying && std::ranges::count(backends, watch->backend) == 0) {
      backends.push_back(watch->backend);
    }
  }
  lock.unlock();
  for (Backend* busy : backends) busy->finish();
  lock.lock();
  all.collect();
  const std::vector<KernelError> failures = all.take_failures(watches);
  prune(errors.watches);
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
  ErrorTracker& all = tracker();
  const std::lock_guard lock(all.mutex);
  std::size_t count = all.open.size() + all.failed.size();
  for (const auto& [backend, watches] : all.copying) count += watches.size();
  return count;
}

}  // namespace pyker::runtime
