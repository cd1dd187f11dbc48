// What the command knows about the modules that the frontend has built in, without importing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pyker::aot {

bool is_library_module(std::string_view dotted_name);

/// Whether `library_exports` can answer for this module.
bool has_known_exports(std::string_view module);

/// Whether the dotted name is that of `kernel` or `task`.
bool is_kernel_decorator(std::string_view dotted_name);

/// Whether it is one of the usual ways to make an array.
bool makes_array(std::string_view dotted_name);

bool is_builtin(std::string_view name);
std::vector<std::string> builtin_names();

/// Whether `from module import *` binds `name`.
bool library_exports(std::string_view module, std::string_view name);

/// Whether libraries commonly have their own version of this built-in.
bool is_often_replaced(std::string_view builtin);

}  // namespace pyker::aot
