// What the user wrote for readers, to be carried into generated code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/source_span.h"

namespace pyker {

/// Those of one file.
struct Comments {
  struct Line {
    /// Without its `#`.
    std::string text;
    /// That of the code which it goes with.
    int indent = 0;
  };

  /// By the line of the statement that they stand above or inside.
  std::multimap<int, Line> by_statement;
  /// By the line of each `def`: the lines of its docstring, if it has one.
  std::map<int, std::vector<std::string>> docstrings;
};

using CommentsByFile = std::map<const SourceFile*, Comments>;

}  // namespace pyker
