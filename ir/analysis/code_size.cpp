#include "ir/analysis/code_size.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

void add(CodeSize& whole, const CodeSize& part, int depth) {
  constexpr std::int64_t kSaturated = std::int64_t{1} << 40;
  whole.statements = std::min(whole.statements + part.statements, kSaturated);
  whole.nodes = std::min(whole.nodes + part.nodes, kSaturated);
  whole.block_depth = std::max(whole.block_depth, depth + part.block_depth);
}

void measure(const Block& block, int depth, const std::vector<CodeSize>& functions, CodeSize& whole) {
  for (const Stmt& stmt : block) {
    CodeSize own{.statements = 1};
    for (const Expr& value : stmt.values) {
      own.nodes += value->size;
      whole.expression_depth = std::max(whole.expression_depth, value->depth);
    }
    add(whole, own, depth);
    if (stmt.kind == Stmt::Kind::Call) add(whole, functions[stmt.id], depth + 1);
    measure(stmt.body, depth + 1, functions, whole);
    measure(stmt.orelse, depth + 1, functions, whole);
  }
}

}  // namespace

CodeSize code_size(const Module& module) {
  std::vector<CodeSize> functions;
  CodeSize largest;
  for_each_body(module, [&](const Block& body) {
    CodeSize size;
    measure(body, 0, functions, size);
    functions.push_back(size);
    largest = {std::max(largest.statements, size.statements), std::max(largest.nodes, size.nodes),
               std::max(largest.block_depth, size.block_depth),
               std::max(largest.expression_depth, size.expression_depth)};
  });
  constexpr std::size_t kStackForLevel = 3072;
  // Some passes chain a condition over the arguments.
  largest.stack_bytes =
      (largest.block_depth + largest.expression_depth + module.arguments.size() / 4) * kStackForLevel;
  return largest;
}

}  // namespace pyker::ir
