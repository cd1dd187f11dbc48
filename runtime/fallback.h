// Moving on along a list of devices. Only work that has not started moves, so nothing runs twice.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "runtime/device.h"
#include "runtime/errors.h"

namespace pyker::runtime {

/// Why devices were passed over.
class Obstacles {
 public:
  /// `work` is the subject of the messages: "add()", "an array".
  explicit Obstacles(std::string_view work) : work_(work) {}

  void add(const DeviceUnable& obstacle);

  /// Counts a fall back to `device`, and warns of it, if there are obstacles that have not been reported.
  void report(const Device& device);

  /// For when no device is left. It is an OutOfMemory if any of the obstacles was.
  [[noreturn]] void refuse() const;

 private:
  std::string_view work_;
  std::string causes_;
  bool lacks_memory_ = false;
  bool is_reported_ = true;
};

/// What `attempt(device)` gives on the first device for which it throws no DeviceUnable.
template <typename Attempt>
auto on_first_able(std::span<const Device* const> devices, std::string_view work, Attempt&& attempt) {
  Obstacles obstacles(work);
  for (const Device* device : devices) {
    try {
      auto result = attempt(*device);
      obstacles.report(*device);
      return result;
    } catch (const DeviceUnable& obstacle) {
      if (devices.size() == 1) throw;
      obstacles.add(obstacle);
    }
  }
  obstacles.refuse();
}

}  // namespace pyker::runtime
