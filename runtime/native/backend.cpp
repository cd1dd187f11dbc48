#include "runtime/native/backend.h"

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "runtime/backend.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/host_array.h"
#include "runtime/memory_pool.h"
#include "runtime/native/team.h"
#include "runtime/profiling.h"
#include "support/system.h"
#include "support/system_process.h"

namespace pyker::runtime::native {
namespace {

// The C library reuses smaller blocks itself, and faster.
constexpr std::int64_t kLeastPooledBytes = std::int64_t{64} << 10;
// Below this, writing zeros costs less than the page faults would.
constexpr std::int64_t kLazilyZeroedBytes = std::int64_t{32} << 20;

Buffer allocate_if_room(std::int64_t bytes) {
  try {
    return allocate_host_memory(bytes);
  } catch (const OutOfMemory&) {
    return nullptr;
  }
}

struct Function final : KernelFunction {
  abi::NativeKernel kernel = nullptr;
  mutable std::atomic<float> group_seconds{0};
};

class Program final : public CompiledProgram {
 public:
  Program(std::string object, std::int64_t max_group_size)
      : object_(std::move(object)),
        code_(embedder().compiler()->link(object_)),
        max_group_size_(max_group_size) {}

  std::unique_ptr<KernelFunction> function(const abi::EntryPoint& /*entry_point*/,
                                           const std::string& /*origin*/) const override {
    auto made = std::make_unique<Function>();
    made->max_group_size = max_group_size_;
    made->kernel = reinterpret_cast<abi::NativeKernel>(code_.get());
    return made;
  }

  std::string binary() const override { return object_; }

 private:
  std::string object_;
  std::shared_ptr<void> code_;
  std::int64_t max_group_size_;
};

/// This thread is in a kernel, which may have let a signal's handler run.
thread_local bool is_running = false;

/// Commands run one at a time and in order, as on a command queue, so one thread may read what another
/// launched.
class NativeBackend final : public Backend {
 public:
  explicit NativeBackend(Device& device) : Backend(device) { start_afresh(); }

  /// A forked child has none of the threads, and they may have held the lock.
  void start_afresh() {
    threads_ = new Threads{Team(static_cast<int>(device().compute_units))};
    completed_ = submitted_.load();
  }

  std::string compiler_identity() const override { return embedder().compiler()->identity(); }

  Device* partition(std::int64_t cores) const override {
    auto* part = new Device(device());
    part->compute_units = cores;
    new NativeBackend(*part);
    return part;  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the device holds its back end.
  }

  Buffer allocate(std::int64_t bytes) override { return pool_.allocate(bytes); }

  std::int64_t limit_memory(std::int64_t bytes) override { return pool_.set_limit(bytes); }

  Buffer wrap(std::byte* memory, std::int64_t /*bytes*/, bool /*is_written*/) override {
    return {Buffer(), memory};
  }

  void copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
            std::int64_t bytes) override {
    finish();
    std::optional<BlockingSection> section;
    if (bytes >= system::kHugePageThreshold) section.emplace();
    void* ours = static_cast<std::byte*>(buffer) + offset;
    if (ours == memory) return;
    direction == CopyDirection::ToDevice ? std::memcpy(ours, memory, bytes)
                                         : std::memcpy(memory, ours, bytes);
  }

  void fill_with_zeros(BufferHandle buffer, std::int64_t bytes) override {
    const Stopwatch stopwatch;
    if (bytes >= kLazilyZeroedBytes) {
      system::zero_lazily(buffer, bytes);
    } else {
      std::memset(buffer, 0, bytes);
    }
    if (is_profiling()) stopwatch.report(Activity::Kernel, "zeros", device(), bytes);
  }

  std::unique_ptr<CompiledProgram> build(std::string_view source, const abi::EntryPoint& /*entry_point*/,
                                         const std::string& /*file*/) override {
    return load(embedder().compiler()->compile(source), "");
  }

  std::unique_ptr<CompiledProgram> load(const std::string& binary, const std::string& /*options*/) override {
    return std::make_unique<Program>(binary, device().max_group_size);
  }

  void launch(const KernelFunction& function, const abi::EntryPoint& entry_point,
              const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers,
              const WorkSizes& sizes) override {
    refuse_reentry();
    const auto& own = static_cast<const Function&>(function);
    Job job;
    job.kernel = own.kernel;
    job.group_seconds = &own.group_seconds;
    job.groups = sizes.global.product() / sizes.local.product();
    job.slots.assign(entry_point.parameters.size(), 0);
    std::size_t next_scratch = facts.arguments.size();
    for (std::size_t slot = 0; slot < job.slots.size(); ++slot) {
      const abi::Parameter& parameter = entry_point.parameters[slot];
      const auto pass = [&](BufferHandle buffer) {
        job.slots[slot] = reinterpret_cast<std::uintptr_t>(buffer);
      };
      switch (parameter.kind) {
        case abi::Parameter::Kind::Value:
          abi::evaluate(parameter.value, facts).store(&job.slots[slot]);
          break;
        case abi::Parameter::Kind::Buffer: pass(buffers[parameter.argument]); break;
        case abi::Parameter::Kind::Scratch: pass(buffers[next_scratch++]); break;
        case abi::Parameter::Kind::ErrorSlot: pass(buffers.back()); break;
        case abi::Parameter::Kind::Struct:
        case abi::Parameter::Kind::Records: throw DeviceError("native code takes no struct");
        case abi::Parameter::Kind::Local:
          job.workspaces.push_back({slot, abi::evaluate(parameter.value, facts).as_integer()});
      }
    }
    const CommandId command = ++submitted_;
    is_running = true;
    try {
      wait_for(command - 1, !UninterruptedLaunches::are_wanted());
      LongWork work;
      job.work = &work;
      threads_->team.run(job);
    } catch (...) {
      retire(command);
      throw;
    }
    retire(command);
  }

  void run_at_once(Job& job) {
    CommandId last = completed_;
    if (job.groups == 1 || !submitted_.compare_exchange_strong(last, last + 1)) return Team(1).run(job);
    is_running = true;
    try {
      threads_->team.run(job);
    } catch (...) {
      retire(last + 1);
      throw;
    }
    retire(last + 1);
  }

  void finish() override {
    if (is_idle()) return;
    refuse_reentry();
    wait_for(submitted_, true);
  }

 private:
  struct Threads {
    Team team;
    std::mutex mutex;
    std::condition_variable progress;
    /// Commands that were given up before their turn.
    std::set<CommandId> retired_early;
  };

  static void refuse_reentry() {
    if (is_running)
      throw DeviceError(
          "a signal handler cannot use the native device while the kernel that it interrupted is running");
  }

  void wait_for(CommandId command, bool is_interruptible) {
    while (!is_done(command)) {
      {
        const BlockingSection section;
        std::unique_lock lock(threads_->mutex);
        threads_->progress.wait_for(lock, kInterruptInterval, [&] { return is_done(command); });
      }
      if (is_interruptible && !is_done(command)) embedder().check_interrupt();
    }
  }

  void retire(CommandId command) {
    is_running = false;
    const std::lock_guard lock(threads_->mutex);
    if (completed_ + 1 != command) {
      threads_->retired_early.insert(command);
      return;
    }
    do {
      ++completed_;
    } while (threads_->retired_early.erase(completed_ + 1) != 0);
    threads_->progress.notify_all();
  }

  Threads* threads_ = nullptr;
  MemoryPool pool_{*this, allocate_if_room, kLeastPooledBytes};
};

const Device* make_device() {
  if (embedder().compiler() == nullptr) return nullptr;
  constexpr std::int64_t kLargestGroup = 4096;
  const std::int64_t memory = system::physical_memory();
  auto* made = new Device{.name = "native CPU",
                          .kind = DeviceKind::Cpu,
                          .label = "native",
                          .platform = "LLVM",
                          .driver = "pyker " PYKER_VERSION,
                          .vendor = abi::Driver::Native,
                          .compute_units = system::usable_cores(),
                          .memory_bytes = memory,
                          .max_buffer_bytes = memory,
                          .max_group_size = kLargestGroup,
                          .max_group_shape = {kLargestGroup, kLargestGroup, kLargestGroup},
                          .local_memory_bytes = std::int64_t{16} << 20,
                          .runs_compiled_code = true,
                          .uses_cpu_cores = true,
                          .has_addressable_buffers = true,
                          .shares_host_memory = true};
  new NativeBackend(*made);
  system::call_in_each_forked_child([] {
    for (const Device* device : registered_devices()) {
      if (auto* backend = dynamic_cast<NativeBackend*>(device->backend)) backend->start_afresh();
    }
  });
  return &register_device(*made);
}

}  // namespace

const Device* device() {
  static const Device* const made = make_device();
  return made;
}

abi::NativeKernel kernel_of(const KernelFunction& function) {
  return static_cast<const Function&>(function).kernel;
}

void run_at_once(const Device& device, Job& job) {
  static_cast<NativeBackend*>(device.backend)->run_at_once(job);
}

}  // namespace pyker::runtime::native
