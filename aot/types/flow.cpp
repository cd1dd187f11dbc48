#include "aot/types/flow.h"

#include <algorithm>

namespace pyker::aot {
namespace {

int count_parts(const Flow& flow) {
  int count = 1;
  for (const auto* parts : {&flow.elements, &flow.items}) {
    for (const Flow& part : *parts) count += count_parts(part);
  }
  return count;
}

}  // namespace

void Flow::join(const Flow& other) {
  views.insert(other.views.begin(), other.views.end());
  operands.insert(other.operands.begin(), other.operands.end());
  shapes.insert(other.shapes.begin(), other.shapes.end());
  sources.insert(other.sources.begin(), other.sources.end());
  summands.insert(other.summands.begin(), other.summands.end());
  functions.insert(other.functions.begin(), other.functions.end());
  made_axes = std::max(made_axes, other.made_axes);
  is_position = is_position || other.is_position;
  if (elements.size() < other.elements.size()) elements.resize(other.elements.size());
  for (std::size_t index = 0; index < other.elements.size(); ++index)
    elements[index].join(other.elements[index]);
  if (items.empty()) {
    items = other.items;
  } else if (!other.items.empty()) {
    items[0].join(other.items[0]);
  }
}

Flow Flow::bounded() && {
  constexpr int kMostParts = 64;
  if (count_parts(*this) > kMostParts) {
    for (auto* parts : {&elements, &items}) {
      for (Flow& part : *parts) part.elements = part.items = {};
    }
  }
  return std::move(*this);
}

void join(Variables& variables, const Variables& others) {
  for (const auto& [name, flow] : others) variables[name].join(flow);
}

}  // namespace pyker::aot
