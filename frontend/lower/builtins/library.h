// What a kernel can use of builtins, math, cmath, numpy and pyker, by dotted name. The methods of arrays and
// of NumPy's numbers go by "ndarray.", and those of Python's numbers by "number.".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

/// A constant such as "math.pi" as a number; anything else as a Library object under its usual name.
Value library_value(const Code& code, std::string name);

/// What a name that is not local means in the prelude.
Value prelude_global(const std::string& name);

Value call_library(Code& code, const std::string& name, const Arguments& arguments);

/// Calls the prelude's function that stands for the dotted name.
Value call_prelude(Code& code, const syntax::Stmt& definition, const std::string& name, Arguments arguments);

/// The functions that a kernel can call in one module, such as "math".
std::vector<std::string> library_names(std::string_view module);

/// The names that pyker.clrt has for a row of abi/builtins.cpp.
std::vector<std::string> clrt_names(const abi::Builtin& builtin);

/// Whether the dotted name is a function, a type or a constant that a kernel can use.
bool library_has(const std::string& name);

/// Whether a list that is passed to the callee is as good as a tuple.
bool takes_lists(const Value& callee);

/// The type of a dotted name such as "numpy.float32", "builtins.int" or "pyker.float4".
std::optional<ir::Type> library_type(std::string_view name);
bool is_vector_type(std::string_view name);

std::vector<DType> all_dtypes();
/// The dtype that a dtype, a type of number or a string stands for.
std::optional<DType> dtype_of(const Value& value);
/// An attribute of a dtype, or of what np.finfo and np.iinfo give.
Value type_attribute(const Code& code, const Value& holder, const std::string& name);

}  // namespace pyker::frontend
