#include "runtime/launch/pass_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "support/system.h"
#include "support/words.h"

namespace pyker::runtime {
namespace {

abi::PassSettings read_settings() {
  abi::PassSettings settings{.verifies = !system::environment("PYKER_VERIFY").empty(),
                             .dumps = !system::environment("PYKER_DUMP_IR").empty(),
                             .ignores_driver = !system::environment("PYKER_TUNE").empty()};
  std::istringstream skipped(system::environment("PYKER_SKIP"));
  for (std::string name; std::getline(skipped, name, ',');) {
    if (std::ranges::count(abi::kOptionalPasses, name) == 0)
      throw std::invalid_argument(fmt::format("PYKER_SKIP names '{}', but the optional passes are: {}", name,
                                              join(abi::kOptionalPasses, " ")));
    settings.skipped.insert(name);
  }
  const std::string lanes = system::environment("PYKER_LANES");
  if (lanes == "never") settings.vectorisation = abi::Vectorisation::Never;
  if (lanes == "always") settings.vectorisation = abi::Vectorisation::IfLegal;
  const std::string width = system::environment("PYKER_WIDTH");
  for (int allowed = 1; allowed <= abi::kGreatestWidth; allowed *= 2) {
    if (width == std::to_string(allowed)) settings.width = allowed;
  }
  if (settings.width == 0 && !width.empty())
    throw std::invalid_argument(fmt::format("PYKER_WIDTH must be 1, 2, 4, 8 or 16, not '{}'", width));
  return settings;
}

}  // namespace

const abi::PassSettings& pass_settings() {
  static const auto& settings = *new abi::PassSettings(read_settings());
  return settings;
}

}  // namespace pyker::runtime
