#include "array/expression.h"

#include <algorithm>
#include <stdexcept>

namespace pyker::array {

Expression Expression::copy_of(const Array& array, Settings settings) {
  return {.dtype = array.layout.dtype,
          .operands = {Operand::of(array)},
          .shape = array.layout.shape,
          .settings = std::move(settings)};
}

void Expression::broadcast_operands() {
  const auto fits = [&](const Operand& each) {
    return !each.varies() || runtime::broadcast_shape(shape, each.layout.shape);
  };
  if (!std::ranges::all_of(operands, fits)) {
    std::string shapes;
    for (const Operand& each : operands) {
      if (each.kind != Operand::Kind::Table) shapes += " " + runtime::to_string(each.layout.shape);
    }
    throw std::invalid_argument("operands could not be broadcast together with shapes" + shapes);
  }
  for (Operand& each : operands) {
    if (each.varies() && each.layout.shape != shape)
      each.layout = runtime::broadcast(std::move(each.layout), shape);
  }
}

Layout Expression::natural_layout() const {
  SmallVector<const Layout*, 4> layouts;
  // What a gather reads says nothing about the order of its indices.
  if (shape.size() > 1 && operands.front().kind != Operand::Kind::Table) {
    for (const Operand& each : operands) {
      if (each.kind == Operand::Kind::View) layouts.push_back(&each.layout);
    }
  }
  return runtime::dense_layout(dtype, shape, runtime::memory_order(layouts, static_cast<int>(shape.size())));
}

}  // namespace pyker::array
