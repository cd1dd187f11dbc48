// A partial result is the total of those terms of a reduction that have one type.
#pragma once

#include <cstdint>
#include <string>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

struct PartialResult {
  enum class Form : std::uint8_t {
    Plain,
    Wide,     // A sum of integers, in 128 bits.
    Bounded,  // The same, then the sum of the terms' sizes and the least term, which limit each partial sum.
    Ranged,   // A product of floats, then those of its factors' sizes above 1 and below 1, which limit each
              // part.
    Checked,  // A product of integers that wraps, and one in floats that tells whether it did.
  };

  /// Adds its reductions to the module. With `in_doubles`, its floats are doubles whatever its type.
  PartialResult(ir::Module& module, std::string name, ir::AtomicOp op, NumberType type,
                Form form = Form::Plain, bool in_doubles = false);

  void contribute(Code& code, const Value& scalar, bool is_subtracted = false) const;
  /// How its words are to be read, as JSON.
  std::string layout() const;

  std::string name;
  ir::AtomicOp op;
  NumberType type;
  Form form;
  /// Of its floats, or else of its one value.
  DType held;
  /// The first of its reductions, and of its rows among the partial results.
  int reduction;
  int row;
};

std::string json_for(NumberType type);

}  // namespace pyker::frontend
