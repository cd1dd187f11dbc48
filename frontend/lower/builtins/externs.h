// Calls to the OpenCL C functions that `pk.extern` declares.
//
// An environment gives one as a Library object. Its name has these lines: kExternPrefix with the function's
// name in Python; its name in C; its result's type; its parameters, as `name:type`, with spaces between; the
// names of those that it writes, or `?`; the file and the line at which the text starts; and from there on,
// the text. A type is a dtype, then `x4` for a vector, then `[]` for an array.
#pragma once

#include <string>
#include <string_view>

namespace pyker::frontend {

class Code;
struct Arguments;
struct Value;

inline constexpr std::string_view kExternPrefix = "the OpenCL C function ";

Value call_extern(Code& code, const std::string& declaration, Arguments arguments);

}  // namespace pyker::frontend
