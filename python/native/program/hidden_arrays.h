// A whole function knows what a kernel is given, but not what that reaches through its globals.
#pragma once

#include <span>

#include "python/native/reflect/trace.h"

namespace pyker::python {

/// Lives while a whole function runs on this thread.
class RunningProgram {
 public:
  RunningProgram(std::span<const Value> arguments, std::span<const abi::Argument> uses);
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  ~RunningProgram();

  /// Throws std::invalid_argument if the kernel of this trace reaches an array of the running function's
  /// otherwise than by a parameter, and either of them writes it.
  static void refuse_hidden_arrays(const Trace& trace, std::span<const Value> arguments,
                                   std::span<const abi::Argument> uses);

 private:
  std::span<const Value> arguments_;
  std::span<const abi::Argument> uses_;
  const RunningProgram* outer_;
};

}  // namespace pyker::python
