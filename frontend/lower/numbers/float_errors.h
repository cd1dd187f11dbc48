// The domain and range errors that Python raises for its own floats, where OpenCL gives NaN or infinity.
#pragma once

#include <string_view>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// The built-in, with the errors of the function of `math` that it stands for.
Expr call_math(Code& code, const abi::Builtin& function, std::vector<Expr> arguments);

/// For a float's power. It is in a variable if `expand_powers` may want to repeat it.
Expr base_of_power(Code& code, const Expr& base, const Expr& exponent);

/// `base ** exponent`.
Expr python_float_power(Code& code, Expr base, Expr exponent);

}  // namespace pyker::frontend
