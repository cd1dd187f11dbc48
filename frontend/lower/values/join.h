// Where paths meet: one value that stands for the value on each of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/lower/values/value.h"

namespace pyker::frontend {

/// Makes one expression from one for each path, all of one type. The string is as for `map_leaves`.
using Combine = std::function<Expr(const std::vector<Expr>&, const std::string&)>;

/// Real numbers of different types give a Mixed value, and anything else that differs gives a Choice.
Value join(const std::vector<Value>& paths, const Combine& combine);

/// Joins paths that each have a real number, or are Unset or Undefined.
Value join_numbers(const std::vector<Value>& paths, const Combine& combine, const std::string& suffix);

/// Whether a Choice has taken its element `index`.
Expr has_case(const Value& choice, std::size_t index);

/// Holds on the paths that have given the value.
Expr is_set(const Value& value);

/// The cases of a Mixed number or of a Choice, each with its test.
std::vector<std::pair<Expr, Value>> cases_of(const Value& value);

Expr has_type(const Mixed& mixed, NumberType type);

/// The value, on a path where it has that type.
Number alternative(const Mixed& mixed, NumberType type);

/// Whether an integer expression always has a value of the integer type `type`, going by its form alone.
bool surely_fits(const Expr& expr, DType type);

}  // namespace pyker::frontend
