// What the entry point of a package that people read and call has beyond the others.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/module.h"
#include "support/comments.h"

namespace pyker::codegen {

inline constexpr std::size_t kReadableWidth = 100;

/// In place of `hoist_to_host`: the kernel takes nothing but its arguments and their layouts. A float that is
/// only used as a float32 is passed as one. Records have the layout of their first field.
void take_only_arguments(ir::Module& module);

/// Whether a device needs doubles for the code, or for its arrays.
bool takes_doubles(const ir::Module& module);

/// The user's constants, and locals that follow from the arguments, become variables again.
void restore_names(ir::Module& module);

/// A line of code, broken between its outermost operands until each part fits.
std::vector<std::string> wrapped_code(std::string line, std::size_t indent);

/// The text as `//` lines that fit.
std::vector<std::string> wrapped_comment(const std::string& text, std::size_t indent);

/// The text, with one `#ifdef` for neighbouring sections that have the same.
std::string with_sections_joined(const std::string& text);

/// Hands out the user's comments as the statements of one function are printed, each once.
class CommentCursor {
 public:
  explicit CommentCursor(const CommentsByFile& comments) : comments_(comments) {}

  /// Those of the statement, and of any before it that has left no code.
  std::vector<std::string> up_to(const SourceSpan& statement);
  std::vector<std::string> docstring_of(const SourceSpan& definition) const;

 private:
  const CommentsByFile& comments_;
  std::set<const Comments::Line*> given_;
};

}  // namespace pyker::codegen
