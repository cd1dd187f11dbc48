// What the runtime needs from the program that it runs in, such as a Python interpreter.
//
// The interpreter's lock is held on entry to the runtime. To rule out deadlock, no mutex is held when a
// BlockingSection begins or ends, or when a warning is given.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace pyker::runtime {

enum class Warning : std::uint8_t { Fallback, Performance };
enum class Activity : std::uint8_t { Kernel, ToDevice, ToHost, Build };

/// How often a wait looks for an interrupt.
inline constexpr std::chrono::milliseconds kInterruptInterval{50};

/// What the native device builds with. Only `identity` is called with the interpreter's lock held. All may
/// throw.
class LlvmCompiler {
 public:
  virtual ~LlvmCompiler() = default;

  /// Its version, and the processor's.
  virtual std::string identity() = 0;
  /// From LLVM IR to an object file.
  virtual std::string compile(std::string_view text) = 0;
  /// The object's abi::NativeKernel, which stays in memory while it is held.
  virtual std::shared_ptr<void> link(const std::string& object) = 0;
};

class Embedder {
 public:
  virtual ~Embedder() = default;

  virtual LlvmCompiler* compiler() { return nullptr; }
  /// Lets other threads run. The result is passed to `resume`.
  virtual void* suspend() { return nullptr; }
  virtual void resume(void* /*state*/) {}
  /// Throws if the user has asked to stop.
  virtual void check_interrupt() {}
  /// Frees what only unreachable objects hold.
  virtual void collect_garbage() {}
  /// May throw.
  virtual void warn(Warning /*kind*/, const std::string& message) {
    std::fprintf(stderr, "pyker: warning: %s\n", message.c_str());
  }
  /// Tells a profile of an activity that has just ended. May throw.
  virtual void record_activity(Activity /*activity*/, const std::string& /*name*/,
                               const std::string& /*device*/, double /*seconds*/, std::int64_t /*bytes*/) {}
};

/// Null for the default. One that is set here must never be destroyed.
inline Embedder* current_embedder = nullptr;

inline Embedder& embedder() {
  static Embedder& plain = *new Embedder;
  return current_embedder != nullptr ? *current_embedder : plain;
}

/// Surrounds work that takes long. Sections do not nest.
class BlockingSection {
 public:
  BlockingSection() : state_(embedder().suspend()) {}
  ~BlockingSection() { embedder().resume(state_); }
  BlockingSection(const BlockingSection&) = delete;
  BlockingSection& operator=(const BlockingSection&) = delete;

 private:
  void* state_;
};

/// While one lives, an interrupt does not end this thread's launches midway.
class UninterruptedLaunches {
 public:
  UninterruptedLaunches() { ++depth_; }
  ~UninterruptedLaunches() { --depth_; }
  UninterruptedLaunches(const UninterruptedLaunches&) = delete;
  UninterruptedLaunches& operator=(const UninterruptedLaunches&) = delete;

  static bool are_wanted() { return depth_ > 0; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace pyker::runtime
