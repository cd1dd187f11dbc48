// The library functions that are written in C++. Each is one row in the table of its file.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

struct LibraryCall {
  Code& code;
  /// Without its module: "sin".
  std::string_view name;
  const std::vector<Value>& arguments;
  const std::vector<std::string>& keywords;

  static constexpr std::size_t kAny = static_cast<std::size_t>(-1);

  /// Refuses the call unless it has that many arguments, and no keywords.
  void expect(std::size_t fewest, std::size_t most) const;
  void expect(std::size_t count) const { expect(count, count); }

  /// A value for each parameter. Those after the first `required` default to None.
  std::vector<Value> match(std::initializer_list<const char*> parameters, std::size_t required) const;

  /// Checks the count, and lowers the call for each combination of its arguments' types.
  Value on_numbers(std::size_t count, const Code::NumberFunction& lower) const;
};

struct LibraryRow {
  /// An empty result leaves the call to the prelude.
  std::function<std::optional<Value>(const LibraryCall&)> lower;
  /// It is for single numbers, and is mapped over arrays.
  bool is_elementwise = false;
};

/// By dotted name.
using LibraryTable = std::map<std::string, LibraryRow, std::less<>>;

void add_python_builtins(LibraryTable& table);
void add_math(LibraryTable& table);
void add_ufuncs(LibraryTable& table);
void add_clrt(LibraryTable& table);
void add_types(LibraryTable& table);
void add_arrays(LibraryTable& table);
void add_atomics(LibraryTable& table);
void add_loops(LibraryTable& table);

/// The attributes of dtypes, and of what np.finfo and np.iinfo give.
std::optional<Value> type_attribute(std::string_view holder, std::string_view name);
Value numpy_type(DType type);

/// For a name such as "pyker.vector.float32x4": the element type and the number of lanes.
std::optional<std::pair<DType, int>> vector_type_named(std::string_view name);
Value make_vector(const LibraryCall& call, DType element, int lanes);

/// Python's `min` or `max`, as `op` says, of two values.
Value extreme(Code& code, Op op, const Value& first, const Value& second);
Number absolute(const Number& number);
/// The Python int nearest to `number` in the way of the built-in `rounding`: "floor", "rint".
Number round_to_int(Code& code, const Number& number, std::string_view rounding);

NumberType promote_all(const Code& code, const std::vector<Number>& numbers);
std::vector<Expr> all_as(Code& code, const std::vector<Number>& numbers, DType type);

}  // namespace pyker::frontend
