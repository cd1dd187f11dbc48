#include "ir/passes/schedule/unroll_for_registers.h"

#include <optional>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

constexpr std::int64_t kMostIterations = 16;
constexpr std::int64_t kMostStatements = 1536;

std::optional<std::int64_t> short_trip_count(const Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::For || stmt.loop.lanes > 1) return std::nullopt;
  const auto stop = integer_value(stmt.values[1]);
  const bool counts_up = integer_value(stmt.values[0]) == 0 && integer_value(stmt.values[2]) == 1;
  return counts_up && stop > 0 && stop <= kMostIterations ? stop : std::nullopt;
}

/// The number of statements once it is unrolled. A loop that stays counts as too many.
std::int64_t mark(const Module& module, Block& block) {
  const auto is_private = [&](const Expr& node) {
    return node->kind == Node::Kind::Load && module.buffers[node->id].space == Buffer::Space::Private;
  };
  std::int64_t total = 0;
  for (Stmt& stmt : block) {
    std::int64_t inside = mark(module, stmt.body) + mark(module, stmt.orelse);
    if (is_loop(stmt) || is_barrier_or_fence(stmt)) {
      const auto iterations = short_trip_count(stmt);
      inside =
          iterations && *iterations * inside <= kMostStatements ? *iterations * inside : kMostStatements + 1;
      if (inside <= kMostStatements && any_node(stmt.body, is_private)) stmt.loop.unroll = true;
    }
    total += 1 + inside;
  }
  return total;
}

}  // namespace

void unroll_for_registers(Module& module) { mark(module, module.body); }

}  // namespace pyker::ir
