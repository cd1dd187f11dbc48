#include "cli/types/flow.h"

namespace pyker::cli {

void Flow::join(const Flow& other) {
  views.insert(other.views.begin(), other.views.end());
  shapes.insert(other.shapes.begin(), other.shapes.end());
  sources.insert(other.sources.begin(), other.sources.end());
  summands.insert(other.summands.begin(), other.summands.end());
  functions.insert(other.functions.begin(), other.functions.end());
  is_position = is_position || other.is_position;
  if (elements.size() < other.elements.size()) elements.resize(other.elements.size());
  for (std::size_t index = 0; index < other.elements.size(); ++index)
    elements[index].join(other.elements[index]);
}

void join(Variables& variables, const Variables& others) {
  for (const auto& [name, flow] : others) variables[name].join(flow);
}

}  // namespace pyker::cli
