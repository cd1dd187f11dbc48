// The array through which one call's `print` and `return` reach Python.
#pragma once

#include <functional>
#include <vector>

#include "python/native/reflect/trace.h"

namespace pyker::python {

nb::list to_list(const std::vector<std::string>& texts);

class MessageLog {
 public:
  /// If the kernel has a log, this puts it among the `arguments`. `trace` has the classes that it names.
  MessageLog(const abi::Signature& signature, std::vector<Value>& arguments, const Trace* trace);

  /// Runs `launch`, which takes the `arguments` as they are then: again, if it prints more than there was
  /// room for. What the kernel printed before it raised is printed still.
  template <typename Launch>
  auto while_running(Launch&& launch) const {
    decltype(launch()) result{};
    run([&] { result = launch(); });
    return result;
  }

  /// Prints the messages, and gives what was returned.
  nb::object read() const;

 private:
  void run(const std::function<void()>& launch) const;
  const nb::object& words() const { return arguments_[signature_.log.argument].object; }

  const abi::Signature& signature_;
  std::vector<Value>& arguments_;
  const Trace* trace_;
};

}  // namespace pyker::python
