// Loads, stores and atomic operations on the elements of arrays.
#pragma once

#include <optional>

#include "codegen/native/instructions.h"
#include "ir/stmt.h"

namespace pyker::codegen::native {

/// What a Load names, with its operands evaluated.
struct Element {
  std::string array;
  abi::DType held;
  /// As it is in a register.
  ir::Type type;
  /// An int64 for each lane, or else one for the first of neighbouring lanes.
  std::vector<Value> places;
  int part = 0;
  /// For a vector.
  std::optional<Value> mask;
};

/// The module defines it as a constant word.
inline constexpr const char* kZeros = "@zeros";

/// What one number of such an array is in memory.
abi::DType stored_type(abi::DType held);

Value load_element(Instructions& code, const Element& element);
void store_element(Instructions& code, const Element& element, const Value& value);

/// Gives the old value. `operands` are those of the Atomic statement, after the element.
Value update_atomically(Instructions& code, ir::AtomicOp op, const Element& element,
                        const std::vector<Value>& operands);

}  // namespace pyker::codegen::native
