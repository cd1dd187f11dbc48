#include "ir/analysis/code_size.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

void add(Extent& whole, const Extent& part, int depth) {
  constexpr std::int64_t kSaturated = std::int64_t{1} << 40;
  whole.statements = std::min(whole.statements + part.statements, kSaturated);
  whole.nodes = std::min(whole.nodes + part.nodes, kSaturated);
  whole.block_depth = std::max(whole.block_depth, depth + part.block_depth);
}

void measure(const Block& block, int depth, const std::vector<Extent>& functions, Extent& whole) {
  for (const Stmt& stmt : block) {
    Extent own{.statements = 1};
    for (const Expr& value : stmt.values) own.nodes += value->size;
    add(whole, own, depth);
    if (stmt.kind == Stmt::Kind::Call) add(whole, functions[stmt.id], depth + 1);
    measure(stmt.body, depth + 1, functions, whole);
    measure(stmt.orelse, depth + 1, functions, whole);
  }
}

}  // namespace

Extent extent_when_inlined(const Module& module) {
  std::vector<Extent> functions;
  Extent largest;
  for_each_body(module, [&](const Block& body) {
    Extent extent;
    measure(body, 0, functions, extent);
    functions.push_back(extent);
    largest = {std::max(largest.statements, extent.statements), std::max(largest.nodes, extent.nodes),
               std::max(largest.block_depth, extent.block_depth)};
  });
  return largest;
}

int expression_depth(const Module& module) {
  int deepest = 0;
  std::vector<std::pair<const Node*, int>> pending;
  for_each_body(module, [&](const Block& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      for (const Expr& value : stmt.values) pending.emplace_back(value.get(), 1);
    });
  });
  while (!pending.empty()) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    deepest = std::max(deepest, depth);
    for (const Expr& operand : node->operands) {
      if (depth + operand->size > deepest) pending.emplace_back(operand.get(), depth + 1);
    }
  }
  return deepest;
}

}  // namespace pyker::ir
