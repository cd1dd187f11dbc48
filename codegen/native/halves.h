// float16, in integer and float arithmetic. LLVM's own `half` calls a support library on most processors.
#pragma once

#include "codegen/native/instructions.h"

namespace pyker::codegen::native {

/// The float16 that is nearest to a float32 or a float64, as a float32.
Value round_to_half(Instructions& code, const Value& number);
/// From a uint16 to a float32, and back.
Value half_from_bits(Instructions& code, const Value& bits);
Value bits_of_half(Instructions& code, const Value& number);

}  // namespace pyker::codegen::native
