// Where paths meet: one value that stands for the value on each of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/lower/value.h"

namespace pyker::frontend {

/// Makes one expression from one for each path, all of one type. The string is as for `map_leaves`.
using Combine = std::function<Expr(const std::vector<Expr>&, const std::string&)>;

/// Numbers of different types give a Mixed value, except that a Python float, or a small int constant, that
/// meets a NumPy float takes its type. Anything else that differs gives a Conflict.
Value join(const std::vector<Value>& paths, const Combine& combine, const std::string& suffix = {});

/// As `join`, but every number keeps its type.
Value join_exactly(const std::vector<Value>& paths, const Combine& combine);

Expr has_type(const Mixed& mixed, NumberType type);

/// The value, on a path where it has that type.
Number alternative(const Mixed& mixed, NumberType type);

/// Whether an integer expression always has a value of the integer type `type`, going by its form alone.
bool surely_fits(const Expr& expr, DType type);

}  // namespace pyker::frontend
