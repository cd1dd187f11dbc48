#include "runtime/fallback.h"

#include <fmt/core.h>

#include <utility>

#include "runtime/embedder.h"
#include "runtime/stats.h"
#include "support/words.h"

namespace pyker::runtime {

void warn_of_fallback(const std::string& message) {
  ++stats.fallbacks;
  embedder().warn(Warning::Fallback, message);
}

void Fallback::add(const DeviceUnable& obstacle) {
  obstacles_.emplace_back(obstacle.what());
  lacks_memory_ = lacks_memory_ || dynamic_cast<const OutOfMemory*>(&obstacle) != nullptr;
}

void Fallback::commit(const Device& device) {
  if (std::exchange(reported_, obstacles_.size()) == obstacles_.size()) return;
  warn_of_fallback(fmt::format("{} falls back to {}: {}", work_, device.name, join(obstacles_, "; ")));
}

void Fallback::refuse() const {
  const auto causes = join(obstacles_, "; ");
  if (lacks_memory_) throw OutOfMemory(fmt::format("there is no room for {}: {}", work_, causes));
  throw DeviceUnable(fmt::format("{} cannot run: {}", work_, causes));
}

}  // namespace pyker::runtime
