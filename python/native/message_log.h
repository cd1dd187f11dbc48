// The array through which one call's `print` and `return` reach Python.
#pragma once

#include <vector>

#include "python/native/trace.h"
#include "runtime/errors.h"

namespace pyker::python {

nb::list to_list(const std::vector<std::string>& texts);

class MessageLog {
 public:
  /// If the kernel has a log, this puts it among the `arguments`. `trace` has the classes that it names.
  MessageLog(const abi::Log& log, std::vector<Value>& arguments, const Trace* trace);
  MessageLog(const abi::Signature& signature, std::vector<Value>& arguments, const Trace* trace)
      : MessageLog(signature.log, arguments, trace) {}

  /// Runs `launch`. What the kernel printed before it raised is printed still.
  template <typename Launch>
  decltype(auto) while_running(Launch&& launch) const {
    try {
      return launch();
    } catch (const runtime::KernelError&) {
      read();
      throw;
    }
  }

  /// Prints the messages, and gives what was returned.
  nb::object read() const;

 private:
  const abi::Log& log_;
  const Trace* trace_;
  nb::object words_;
};

}  // namespace pyker::python
