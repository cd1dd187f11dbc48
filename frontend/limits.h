// Refusing code that is too large or too deep. docs/reference/limits.md lists the limits.
#pragma once

#include <cstddef>
#include <string>

#include "frontend/diagnostic.h"

namespace pyker::frontend {

/// The most numbers, arrays and tuples that one value may hold, at all depths.
inline constexpr int kMostValueParts = 20'000;

/// This error ends the translation: to look for more errors, or to try other types, would take as long again.
class LimitError : public CompileError {
 public:
  using CompileError::CompileError;
};

/// Throws a LimitError.
[[noreturn]] void refuse_beyond_limit(const SourceSpan& span, std::string message, std::string note);

/// Throws a LimitError if this thread's stack is nearly used up, or would be after `bytes` more.
void require_stack(const SourceSpan& span, std::size_t bytes = 0);

}  // namespace pyker::frontend
