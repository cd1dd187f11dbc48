// The part of the library that is written in C++. Each name is one row, which its file adds to the table.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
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

enum LibraryTrait : std::uint8_t {
  /// The function takes single numbers, and is mapped over arrays.
  kElementwise = 1 << 0,
  /// A parallel loop cannot call it.
  kNeedsWorkItem = 1 << 1,
  /// The function takes a Choice as it is. Any other is called for each case.
  kTakesChoices = 1 << 2,
  /// The function would show a list or give it back, so a tuple cannot stand for one.
  kShowsLists = 1 << 3,
};

/// All that is known of one dotted name, unless the prelude defines it.
struct LibraryRow {
  /// Lowers a call. An empty result leaves it to the prelude.
  std::function<std::optional<Value>(const LibraryCall&)> lower;
  unsigned traits = 0;
  /// The method that the class of the first argument is asked for first.
  const char* special_method = nullptr;
  /// The type of number or of vector that the name stands for.
  std::optional<ir::Type> type;
  /// The value of a constant, or of another name for something.
  std::function<Value(const Code&)> value;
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
void add_program_intrinsics(LibraryTable& table);
void add_constants_and_aliases(LibraryTable& table);

/// An empty row if there is none.
const LibraryRow& library_row(std::string_view name);

Value numpy_type(DType type);

Value make_vector(const LibraryCall& call, ir::Type type);

/// Python's `min` or `max`, as `op` says, of two values.
Value extreme(Code& code, Op op, const Value& first, const Value& second);
Number absolute(const Number& number);
/// The Python int nearest to `number` in the way of the built-in `rounding`: "floor", "rint".
Number round_to_int(Code& code, const Number& number, std::string_view rounding);

NumberType promote_all(const Code& code, const std::vector<Number>& numbers);
std::vector<Expr> all_as(Code& code, const std::vector<Number>& numbers, DType type);

}  // namespace pyker::frontend
