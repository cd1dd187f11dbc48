// The dotted names of the library: their constants and aliases, and what to say of those that a kernel lacks.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pyker::frontend {

class Code;

/// What stands before the last dot, and what after.
std::pair<std::string_view, std::string_view> split_module(std::string_view dotted);

/// What to say of a name that `module` lacks in a kernel: that Python has it, or the nearest of `others`.
std::string note_on_missing(std::string_view module, const std::string& name,
                            const std::vector<std::string>& others);

/// `is_known` if the function is there for other arguments.
[[noreturn]] void refuse_call(const Code& code, const std::string& name, bool is_known);

}  // namespace pyker::frontend
