// Errors in the user's program. Faults of the compiler itself are ir::InternalError.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "support/source_span.h"

namespace pyker::frontend {

/// A diagnostic copies what it needs from the source, so it outlives the file.
struct Diagnostic {
  Diagnostic(const SourceSpan& span, std::string message, std::vector<std::string> notes = {});

  /// "file:line:column: error: message", the line with the range underlined, then a line for each note.
  std::string render() const;

  std::string file;
  int line = 0;
  int column = 0;  // In characters, from 1.
  int width = 1;   // Characters to underline.
  std::string code;
  std::string message;
  std::vector<std::string> notes;
};

/// One or more diagnostics; `what()` renders them all.
class CompileError : public std::runtime_error {
 public:
  explicit CompileError(std::vector<Diagnostic> diagnostics);

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// Python would raise AttributeError there, so the kernel may do so too if only some paths get that far.
class MissingAttribute : public CompileError {
 public:
  using CompileError::CompileError;
};

/// Throws a CompileError. `note`, if any, says how to rewrite the code.
[[noreturn]] void refuse(const SourceSpan& span, std::string message, std::string note = {});

/// A note that offers the candidate nearest to a misspelt `name`; empty if none is near.
std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates);

}  // namespace pyker::frontend
