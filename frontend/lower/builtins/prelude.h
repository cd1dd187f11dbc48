// The built-in functions that are written in the kernel language: frontend/prelude/_intrinsics.py describes
// their form. A function is parsed when it is first wanted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pyker::syntax {
struct Stmt;
}

namespace pyker::frontend {

/// The decorator that enters a function under a name; None for the name of its `def`.
enum class PreludeRow { None, Provides, Ufunc, OnComplex, InPrograms };

/// Null if there is none. It lasts as long as the process.
const syntax::Stmt* find_in_prelude(PreludeRow row, const std::string& name);

/// The dotted names of all the rows that a kernel can use.
std::vector<std::string> prelude_names();

// The build generates these.
std::vector<std::string_view> prelude_texts();
std::vector<std::string_view> philox_texts();

}  // namespace pyker::frontend
