// The parts of `call_library`, one for each module. Each gives nothing for a name that it does not know.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "frontend/lower/code.h"

namespace pyker::frontend {

struct LibraryCall {
  Code& code;
  /// Without its module: "sin".
  std::string_view name;
  const std::vector<Value>& arguments;

  static constexpr std::size_t kAny = static_cast<std::size_t>(-1);

  /// Refuses the call unless it has that many arguments.
  void expect(std::size_t fewest, std::size_t most) const;
  void expect(std::size_t count) const { expect(count, count); }

  /// Checks the count, and lowers the call for each combination of its arguments' types.
  Value on_numbers(std::size_t count, const Code::NumberFunction& lower) const;
};

std::optional<Value> call_python_builtin(const LibraryCall& call);
std::optional<Value> call_math(const LibraryCall& call);
std::optional<Value> call_numpy(const LibraryCall& call);
std::optional<Value> call_clrt(const LibraryCall& call);

/// Python's `min` or `max`, as `op` says, of two numbers.
Value extreme(Code& code, Op op, const Value& first, const Value& second);
Number absolute(const Number& number);
/// The Python int nearest to `number` in the way of the built-in `rounding`: "floor", "rint".
Number round_to_int(Code& code, const Number& number, std::string_view rounding);

}  // namespace pyker::frontend
