#include "runtime/fallback.h"

#include <fmt/core.h>

#include <utility>

#include "runtime/embedder.h"
#include "runtime/stats.h"

namespace pyker::runtime {

void Obstacles::add(const DeviceUnable& obstacle) {
  causes_ += fmt::format("{}{}", causes_.empty() ? "" : "; ", obstacle.what());
  lacks_memory_ = lacks_memory_ || dynamic_cast<const OutOfMemory*>(&obstacle) != nullptr;
  is_reported_ = false;
}

void Obstacles::report(const Device& device) {
  if (std::exchange(is_reported_, true)) return;
  ++stats.fallbacks;
  embedder().warn(Warning::Fallback, fmt::format("{} falls back to {}: {}", work_, device.name, causes_));
}

void Obstacles::refuse() const {
  if (lacks_memory_) throw OutOfMemory(fmt::format("there is no room for {}: {}", work_, causes_));
  throw DeviceUnable(fmt::format("{} cannot run: {}", work_, causes_));
}

}  // namespace pyker::runtime
