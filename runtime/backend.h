// All that the runtime asks of a device: to allocate, copy, build, launch and wait.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "abi/launch.h"
#include "runtime/device.h"
#include "runtime/work_sizes.h"

namespace pyker::runtime {

/// What a back end knows a buffer by. It is an address if the device `has_addressable_buffers`.
using BufferHandle = void*;
/// A buffer may be dropped while commands that use it are outstanding.
using Buffer = std::shared_ptr<void>;

/// An atomic operation on a narrower element goes through the word that holds it.
inline constexpr std::int64_t kAtomicWord = 4;

/// A back end numbers its commands from 1, in order. One that runs them at once need not count.
using CommandId = std::uint64_t;

enum class CopyDirection : std::uint8_t { ToDevice, ToHost };

/// An ErrorRecord on the device, and host memory for a copy of it. Neither is ever freed.
struct ErrorSlot {
  BufferHandle buffer = nullptr;
  abi::ErrorRecord* copy = nullptr;
};

struct KernelFunction {
  virtual ~KernelFunction() = default;

  /// The largest work-group that it is sure to run with.
  std::int64_t max_group_size = 1;
};

class CompiledProgram {
 public:
  virtual ~CompiledProgram() = default;

  /// Throws a DeviceError, which names `origin`, unless the program has that entry point.
  virtual std::unique_ptr<KernelFunction> function(const abi::EntryPoint& entry_point,
                                                   const std::string& origin) const = 0;
  /// What `Backend::load` takes; empty if there is none.
  virtual std::string binary() const = 0;
};

/// Each device has its own, which threads share and which lasts as long as the process. The defaults suit a
/// device that has done each command by the time that the call returns. Any wait may be interrupted.
class Backend {
 public:
  const Device& device() const { return device_; }
  /// Makes the device ready for use, unless it is.
  virtual void open() {}
  /// With the device's names, all that a binary depends on besides its source and options.
  virtual std::string compiler_identity() const { return device_.driver; }
  /// A new device on that many of this one's compute units, or null. This one need not be open.
  virtual Device* partition(std::int64_t /*cores*/) const { return nullptr; }

  /// The memory is committed, and holds anything. Throws OutOfMemory. May wait.
  virtual Buffer allocate(std::int64_t bytes) = 0;
  /// Caps what `allocate` may hold at once, and returns the cap that there was. What is live already stays.
  virtual std::int64_t limit_memory(std::int64_t bytes) = 0;
  /// The caller's memory as a buffer, for a device that `shares_host_memory`.
  virtual Buffer wrap(std::byte* memory, std::int64_t bytes, bool is_written) = 0;
  /// Brings wrapped memory up to date by the end of the next wait.
  virtual void write_back(BufferHandle /*wrapped*/, std::int64_t /*bytes*/) {}
  /// Both records are zeroed. Does not wait, and is called by one thread at a time. The native device has
  /// none.
  virtual ErrorSlot new_error_slot() { return {}; }

  /// Waits for earlier commands, then for the copy. `memory` is written only for CopyDirection::ToHost.
  virtual void copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
                    std::int64_t bytes) = 0;
  /// The same with no wait, so `memory` must outlast the command.
  virtual void start_copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
                          std::int64_t bytes) {
    copy(direction, buffer, offset, memory, bytes);
  }
  /// Does not wait.
  virtual void fill_with_zeros(BufferHandle buffer, std::int64_t bytes) = 0;

  /// The arguments are those of `load_kernel`, and so are the errors.
  virtual std::unique_ptr<CompiledProgram> build(std::string_view source, const abi::EntryPoint& entry_point,
                                                 const std::string& file) = 0;
  /// Null if the device does not accept the binary.
  virtual std::unique_ptr<CompiledProgram> load(const std::string& /*binary*/,
                                                const std::string& /*options*/) {
    return nullptr;
  }

  /// `buffers` has the arguments', then those of scratch and of records in order, then the error slot. Only
  /// the native device waits.
  virtual void launch(const KernelFunction& function, const abi::EntryPoint& entry_point,
                      const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers,
                      const WorkSizes& sizes) = 0;

  /// Has the device start on what was submitted. Waits only if the host is very far ahead of it.
  virtual void flush() {}
  /// Waits for all that was submitted.
  virtual void finish() {}
  /// Holds `owner` until all that was submitted is done. A running kernel cannot be cancelled.
  virtual void keep_until_done(const std::shared_ptr<const void>& /*owner*/) {}
  /// Whether the calling thread has entered a stream, whose work is meant to overlap with other work.
  virtual bool is_in_stream() const { return false; }

  CommandId last_command() const { return submitted_; }
  /// As of the last wait.
  bool is_done(CommandId command) const { return completed_ >= command; }
  bool is_idle() const { return is_done(submitted_); }
  /// Whether a wait was interrupted, and the work that it waited for may still be running.
  bool has_interrupted_work() const { return !is_done(interrupted_); }

 protected:
  /// Becomes the back end of `device`.
  explicit Backend(Device& device) : device_(device) { device.backend = this; }
  virtual ~Backend() = default;

  std::atomic<CommandId> submitted_{0};
  std::atomic<CommandId> completed_{0};
  std::atomic<CommandId> interrupted_{0};

 private:
  const Device& device_;
};

inline Backend& backend_of(const Device& device) {
  device.backend->open();
  return *device.backend;
}

}  // namespace pyker::runtime
