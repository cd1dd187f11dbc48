#include "frontend/limits.h"

#include "ir/analysis/code_size.h"
#include "support/stack.h"

namespace pyker::frontend {

void refuse_beyond_limit(const SourceSpan& span, std::string message, std::string note) {
  throw LimitError({Diagnostic(span, std::move(message), {std::move(note)})});
}

void require_stack(const SourceSpan& span, std::size_t bytes) {
  if (has_stack_room(bytes)) return;
  refuse_beyond_limit(span, "this code is nested too deeply for this thread's stack",
                      "split it up, or give the thread more with threading.stack_size() or `ulimit -s`");
}

void require_stack_for_passes(const ir::Module& module) {
  // They recurse over blocks and expressions without asking, and chain some things over the arguments.
  constexpr std::size_t kStackForLevel = 3072;
  const int depth = ir::extent_when_inlined(module).block_depth + ir::expression_depth(module);
  require_stack(module.span, (depth + module.arguments.size() / 4) * kStackForLevel);
}

}  // namespace pyker::frontend
