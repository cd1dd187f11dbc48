#include "frontend/lower/budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/limits.h"
#include "frontend/lower/session.h"

namespace pyker::frontend {
namespace {

constexpr std::int64_t kMostSteps = 1'000'000;
constexpr int kMostAxes = 64;
constexpr int kDeepestValue = 250;

struct Size {
  std::int64_t parts = 0;
  int depth = 0;
};

void measure(const Code& code, const Value& value, int depth, Size& size) {
  check_rank(code, value.array.axes.size());
  ++size.parts;
  size.depth = std::max(size.depth, depth);
  for (const Value& element : value.elements) measure(code, element, depth + 1, size);
}

bool is_deeper(const ir::Node* node, int levels) {
  for (; node->size > levels; node = node->operands.back().get()) {
    if (levels == 0) return true;
    // A chain of selections needs no brackets.
    const bool is_chain = node->kind == ir::Node::Kind::Select;
    if (std::any_of(node->operands.begin(), node->operands.end() - (is_chain ? 1 : 0),
                    [&](const Expr& operand) { return is_deeper(operand.get(), levels - 1); }))
      return true;
    if (!is_chain) break;
  }
  return false;
}

}  // namespace

void take_steps(const Code& code, std::int64_t steps) {
  require_stack(code.span);
  if ((code.session.steps += steps) <= kMostSteps) return;
  refuse_beyond_limit(code.span, fmt::format("translating this kernel takes more than {} steps", kMostSteps),
                      "turn repeated calls, and loops over tuples, into loops over a range");
}

std::int64_t check_size(const Code& code, std::span<const Value> values, std::int64_t copies) {
  Size size;
  for (const Value& value : values) measure(code, value, 0, size);
  if (size.parts * copies > kMostValueParts) {
    refuse_beyond_limit(code.span, fmt::format("this value has more than {} parts", kMostValueParts),
                        "use an array");
  }
  if (size.depth > kDeepestValue) {
    refuse_beyond_limit(code.span, fmt::format("this value is nested more than {} deep", kDeepestValue),
                        "flatten a tuple, or give a name to a part of an array expression");
  }
  // Joining, copying and comparing values all recurse.
  constexpr std::size_t kStackForLevel = 2048;
  require_stack(code.span, size.depth * kStackForLevel);
  return size.parts;
}

void check_rank(const Code& code, std::size_t rank) {
  if (rank <= kMostAxes) return;
  refuse_beyond_limit(code.span, fmt::format("an array has at most {} dimensions, not {}", kMostAxes, rank),
                      "NumPy has the same limit");
}

Expr shallow(Code& code, const Expr& expr) {
  // Clang reads 256 levels of brackets, and an operation that wraps is printed with two.
  constexpr int kDeepest = 100;
  return !expr->uniform && is_deeper(expr.get(), kDeepest) ? code.let("value", expr) : expr;
}

}  // namespace pyker::frontend
