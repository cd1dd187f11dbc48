// Collects what one run has to tell the user, so that each thing is said once.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontend/diagnostic.h"

namespace pyker::aot {

class Report {
 public:
  /// Leaves out those at a place that an earlier call has covered: another kernel or another set of types
  /// has met the same fault.
  void add_errors(const std::vector<frontend::Diagnostic>& errors);
  void add_note(std::string note);
  void add_all(const Report& other);

  /// Runs `action`, and keeps its CompileError if it throws one. Returns whether it succeeded.
  template <typename Action>
  bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const frontend::CompileError& error) {
      add_errors(error.diagnostics());
      return false;
    }
  }

  bool has_errors() const { return !errors_.empty(); }
  const std::vector<frontend::Diagnostic>& errors() const { return errors_; }
  /// Throws a CompileError if there are any.
  void throw_errors() const;

  /// The errors by file and line, then the notes. File names are taken to be relative to `folder`.
  std::string render(const std::filesystem::path& folder) const;

 private:
  std::vector<frontend::Diagnostic> errors_;
  std::vector<std::string> notes_;
};

}  // namespace pyker::aot
