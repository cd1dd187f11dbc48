// What the runtime throws. A bad value from the caller is a std::invalid_argument.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace pyker::runtime {

/// The driver failed, or no device can do what was asked.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work has not started, and another device may be able to do it.
class DeviceUnable : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

class OutOfMemory : public DeviceUnable {
 public:
  using DeviceUnable::DeviceUnable;
};

/// The caller's arguments are of the wrong kind or number.
class WrongType : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An exception that a kernel raised on the device.
class KernelError : public std::runtime_error {
 public:
  KernelError(std::string exception, const std::string& message)
      : std::runtime_error(message), exception_(std::move(exception)) {}

  /// The name of a built-in Python exception.
  const std::string& exception() const { return exception_; }

 private:
  std::string exception_;
};

}  // namespace pyker::runtime
