// One call of a whole function: runs its machine code, and does what that asks of the runtime.
#pragma once

#include <exception>
#include <list>

#include "jit/program/arguments.h"
#include "jit/program/heap.h"
#include "jit/program/program.h"

namespace pyker::jit {

/// Makes the calls that take or give the embedder's objects.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  /// A Library call, a Return, or one for an attribute. It leaves the result in `words`.
  virtual void call(const abi::HostCall& call, std::int64_t* words, Heap& heap) = 0;
  /// The same for a call that has a shortcut. Gives false, and does nothing, if that will not do this time.
  virtual bool try_shortcut(const abi::HostCall& call, std::int64_t* words, Heap& heap) = 0;
};

class Execution : abi::ProgramContext {
 public:
  /// The first of the devices is the program's, and the others are for the kernels that it cannot run. All
  /// run compiled code. `facts` are those of the arguments. A DeviceUnable means that nothing has started.
  Execution(Program& program, std::span<const runtime::Device* const> devices,
            std::span<const runtime::LaunchArgument> arguments, abi::LaunchFacts facts);

  /// Raises the function's error, once its earlier writes have reached the caller.
  void run(Interpreter& interpreter);

  const runtime::Device& device() const { return device_; }
  const Program::Form& form() const { return form_; }
  const ProgramArguments& arguments() const { return arguments_; }

 private:
  static std::int64_t on_poll(abi::NativeContext* context) noexcept;
  static void on_invoke(abi::ProgramContext* context, std::int64_t number, std::int64_t* words,
                        abi::NativeKernel kernel) noexcept;

  /// Machine code cannot be unwound, so it is told to return.
  void fail();
  void perform(std::int64_t number, std::int64_t* words, abi::NativeKernel kernel);
  void share(Program::Shared& shared, std::int64_t* words, std::int64_t* slots, abi::NativeKernel kernel);
  /// A kernel may take an array for a path that this call does not go, whose handle is then null or stale.
  const runtime::Array& array_for(Heap::Handle handle, abi::ArgumentType type);
  void launch(int index, const std::int64_t* words);
  std::int64_t fetch(const runtime::Array& vector, std::int64_t index);
  void run_host_code();

  const runtime::Device& device_;
  std::span<const runtime::Device* const> devices_;
  const Program::Form& form_;
  const std::string& name_;
  abi::LaunchFacts facts_;
  ProgramArguments arguments_;
  runtime::native::LongWork work_;
  Heap heap_{device_, work_};
  std::list<runtime::Array> stand_ins_;
  Interpreter* interpreter_ = nullptr;
  abi::ErrorRecord error_;
  std::exception_ptr failure_;
  bool has_unread_checks_ = false;
  std::optional<runtime::native::LongWork::Clock::time_point> last_use_of_blas_;
};

}  // namespace pyker::jit
