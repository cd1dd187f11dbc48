// The dotted names of the library: their constants and aliases, and what to say of those that a kernel lacks.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace pyker::frontend {

class Code;

/// What stands before the last dot, and what after.
std::pair<std::string_view, std::string_view> split_module(std::string_view dotted);

/// `is_known` if the function is there for other arguments.
[[noreturn]] void refuse_call(const Code& code, const std::string& name, bool is_known);

}  // namespace pyker::frontend
