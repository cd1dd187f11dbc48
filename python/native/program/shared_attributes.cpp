#include "python/native/program/shared_attributes.h"

#include <fmt/core.h>

#include "frontend/diagnostic.h"

namespace pyker::python {

void refuse_shared_attributes(const frontend::LoweredProgram& program, const LiveEnvironment& environment) {
  const Reached reached = environment.reached();
  for (const auto& [holder, written] : program.attributes) {
    const std::string name = written.substr(written.starts_with(frontend::kItemMark) ? 1 : 0);
    for (const Step& step : environment.trace()) {
      using enum Route::Kind;
      const Route& route = step.route;
      const bool is_by_name =
          route.kind == Attribute || route.kind == Global || route.kind == Item || route.kind == Member;
      if (!is_by_name || to_string(route.name) != name || reached[route.from].is(reached[holder]) ||
          !nb::cast<bool>(bridge().module.attr("sees_attributes_of")(reached[route.from], reached[holder])))
        continue;
      frontend::refuse(
          program.module.span,
          fmt::format("this function assigns to '{}', and also reaches it in another way", name),
          "write it the same way everywhere: through its class or module, and not an instance or a global");
    }
  }
}

}  // namespace pyker::python
