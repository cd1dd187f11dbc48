// What a for loop can go through, as a count and a way to get each item.
#pragma once

#include <functional>
#include <optional>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

struct Sequence {
  Expr count;
  /// The item for a number from 0 up to the count.
  std::function<Value(const Expr&)> at;
  /// If it has a tuple in it, whose items may differ in type: the most items that it can have.
  std::optional<std::int64_t> most;
};

/// The sequence of a tuple, an array, a range, or a zip, enumerate or reversed of those.
Sequence sequence_of(Code& code, const Value& iterable);

/// As `len(value)`.
Value length(Code& code, const Value& value);

/// All the items, whose number must be known at compile time. Failing that, `expected` says how many there
/// must be, and it is checked as the kernel runs.
std::vector<Value> unpack(Code& code, const Value& iterable, std::optional<std::size_t> expected = {});

/// The parts of a Special "generator".
enum GeneratorPart : std::uint8_t {
  kSource,
  kKeeps,    // None, or a function that says whether to keep an item of the source
  kGives,    // A function from such an item to the generator's own
  kFlattens  // True if that is another generator, whose items are given in turn
};

/// Whether going through it uses it up.
bool is_iterator(const Value& value);

}  // namespace pyker::frontend
