// A thread's stack may be as small as its maker liked, so whatever recurses over input asks here first.
#pragma once

#include <cstddef>

namespace pyker {

/// Whether this thread's stack has `bytes` to spare, besides a reserve for the work that does not ask.
/// True where the system does not tell.
bool has_stack_room(std::size_t bytes = 0);

}  // namespace pyker
