// Python text to a checked syntax tree. What CPython rejects is a frontend::CompileError here too.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frontend/syntax/names.h"
#include "frontend/syntax/tree.h"

namespace pyker::syntax {

/// Parses a whole file. `text` is UTF-8, with any line ends.
std::shared_ptr<const Module> parse_module(std::string path, std::string_view text);

/// Parses only the definition whose first decorator, or `def`, is on line `first_line` of the file `text`.
/// Parses a function, which may be indented. The module's body is that one FunctionDef.
std::shared_ptr<const Module> parse_function(std::string path, std::string_view text, int first_line,
                                             Normaliser normaliser = {});

/// Parses only the lambda at `place` (whose file is ignored) in the file `text`. The module's body is a
/// FunctionDef named "<lambda>" that holds one Return.
std::shared_ptr<const Module> parse_lambda(std::string path, std::string_view text, const SourceSpan& place,
                                           Normaliser normaliser = {});

/// Parses an expression that was given as a string. The module's body is one Expression statement.
std::shared_ptr<const Module> parse_expression(std::string path, std::string_view text);

}  // namespace pyker::syntax
