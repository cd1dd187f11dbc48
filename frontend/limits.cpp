#include "frontend/limits.h"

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

}  // namespace pyker::frontend
