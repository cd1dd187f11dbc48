// Device fallback: the one policy by which work moves along a list of devices, for C++ and for Python.
//
// A DeviceUnable means that the work has not started, so nothing runs twice.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device.h"
#include "runtime/errors.h"

namespace pyker::runtime {

/// Counts a fallback, and warns of it.
void warn_of_fallback(const std::string& message);

class Fallback {
 public:
  /// `work` is the subject of the messages: "add()", "an array".
  explicit Fallback(std::string_view work) : work_(work) {}

  /// What `attempt(device)` gives on the first device for which it throws no DeviceUnable. If there is none,
  /// the error gives all the obstacles, and is an OutOfMemory if any of them was.
  template <typename Attempt>
  auto run(std::span<const Device* const> devices, Attempt&& attempt) {
    for (const Device* device : devices) {
      try {
        return attempt(*device);
      } catch (const DeviceUnable& obstacle) {
        add(obstacle);
      }
    }
    refuse();
  }

  /// The work is sure to run on `device`. Warns of the obstacles, unless that has been done.
  void commit(const Device& device);

  /// Why each device so far was passed over.
  const std::vector<std::string>& obstacles() const { return obstacles_; }

 private:
  void add(const DeviceUnable& obstacle);
  [[noreturn]] void refuse() const;

  std::string_view work_;
  std::vector<std::string> obstacles_;
  std::size_t reported_ = 0;
  bool lacks_memory_ = false;
};

/// A Fallback that commits once an attempt has succeeded. The error of a lone device passes as it is.
template <typename Attempt>
auto on_first_able(std::span<const Device* const> devices, std::string_view work, Attempt&& attempt) {
  if (devices.size() == 1) return attempt(*devices.front());
  Fallback fallback(work);
  return fallback.run(devices, [&](const Device& device) {
    auto result = attempt(device);
    fallback.commit(device);
    return result;
  });
}

}  // namespace pyker::runtime
