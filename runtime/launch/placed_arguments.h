// A call's arguments as they lie in memory, before any is copied or packed for a device.
#pragma once

#include <span>

#include "runtime/launch.h"

namespace pyker::runtime {

class PlacedArguments {
 public:
  explicit PlacedArguments(std::span<const LaunchArgument> arguments) {
    layouts_.reserve(arguments.size());  // So that the pointers into it stay good.
    for (const auto& [scalar, array, host_array] : arguments) {
      if (host_array != nullptr) {
        add_on_host(host_array->layout, host_array->data);
      } else if (array == nullptr) {
        facts.arguments.push_back({scalar});
      } else if (const auto memory = array->storage->lent_memory()) {
        add_on_host(array->layout, memory.get());
      } else {
        facts.arguments.push_back({{}, &array->layout, array->storage.get()});
      }
    }
  }
  PlacedArguments(const PlacedArguments&) = delete;
  PlacedArguments& operator=(const PlacedArguments&) = delete;

  abi::LaunchFacts facts;

 private:
  void add_on_host(const abi::Layout& layout, const std::byte* start) {
    layouts_.emplace_back(layout).offset += reinterpret_cast<std::intptr_t>(start);
    facts.arguments.push_back({{}, &layouts_.back(), this});
  }

  SmallVector<abi::Layout, 8> layouts_;
};

}  // namespace pyker::runtime
