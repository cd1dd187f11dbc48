#include "frontend/lower/finish_kernel.h"

#include <fmt/core.h>

#include "frontend/limits.h"
#include "ir/analysis/code_size.h"
#include "ir/analysis/uniformity/divergence.h"
#include "ir/analysis/usage.h"
#include "ir/passes/simplify/passes.h"

namespace pyker::frontend {
namespace {

void check_size(const ir::Module& module) {
  constexpr std::size_t kMostArguments = 1024;
  constexpr std::int64_t kMostStatements = 100'000;
  constexpr std::int64_t kMostNodes = 2'000'000;
  constexpr int kDeepest = 1100;
  if (module.arguments.size() > kMostArguments) {
    refuse_beyond_limit(module.span,
                        fmt::format("a kernel takes at most {} arrays and numbers", kMostArguments),
                        "put those of one type in one array");
  }
  const auto require = [&](std::int64_t count, std::int64_t most, const char* things) {
    if (count <= most) return;
    refuse_beyond_limit(
        module.span, fmt::format("with its helpers inlined, this kernel has more than {} {}", most, things),
        "turn what is repeated into a loop");
  };
  const ir::CodeSize size = ir::code_size(module);
  require(size.statements, kMostStatements, "statements");
  require(size.nodes, kMostNodes, "operations");
  require(size.block_depth, kDeepest, "levels of branches");
  require(size.expression_depth, kDeepest, "levels in an expression");
  require_stack(module.span, size.stack_bytes);
}

/// A barrier that only some items of a group reach would hang a device.
void refuse_divergent_barriers(const ir::Module& module) {
  if (!ir::has_barrier(module)) return;
  ir::Module flat = module;
  ir::inline_calls(flat);
  if (const ir::Stmt* barrier = ir::find_divergence(flat).split_barrier) {
    refuse(barrier->span,
           "only some items of a work-group may reach this barrier, and the rest would never join them",
           "move it out of any if, loop or early return that depends on the item's id");
  }
}

}  // namespace

ir::Module finish_kernel(Session& session, const syntax::Stmt& definition) {
  if (!session.errors.empty()) throw CompileError(session.errors);
  session.module.name = definition.name;
  session.module.span = definition.span;
  check_size(session.module);
  refuse_divergent_barriers(session.module);
  return std::move(session.module);
}

}  // namespace pyker::frontend
