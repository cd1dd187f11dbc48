// Users' text as Python literals, which mean that text whatever it holds.
#pragma once

#include <string>
#include <string_view>

namespace pyker::aot {

/// Triple-quoted. Bytes that are not UTF-8 become U+FFFD.
std::string docstring(std::string_view text);

/// On one line. Bytes that are not UTF-8 are kept, as `os.fsdecode` keeps them.
std::string string_literal(std::string_view text);

}  // namespace pyker::aot
