// Operations, casts and built-in functions on values that are already in registers.
#pragma once

#include <vector>

#include "codegen/float_rules.h"
#include "codegen/native/instructions.h"
#include "ir/stmt.h"

namespace pyker::codegen::native {

/// One that `lower_arithmetic` leaves, with its meaning in OpenCL C.
Value operate(Instructions& code, abi::Op op, const std::vector<Value>& operands, FloatRules rules);

/// Unless it is known to be `in_range`, a float saturates as it becomes an integer.
Value cast(Instructions& code, const Value& value, abi::DType element, bool in_range = false);

/// A built-in that is no helper. Unless LLVM has it, it is the function of that name in the maths library.
Value call_builtin(Instructions& code, const abi::Builtin& builtin, const std::vector<Value>& arguments);

/// One step of a reduction, whose order LLVM may change.
Value accumulate(Instructions& code, ir::AtomicOp op, const Value& total, const Value& term);

}  // namespace pyker::codegen::native
