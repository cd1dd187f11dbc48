// Matrix products by CLBlast, which is opened at first use and may be absent.
#pragma once

#include "runtime/array.h"

namespace pyker::runtime::opencl::clblast {

bool is_installed();

/// Whether a stack of matrices has a type that CLBlast knows, rows or columns without gaps, and positions
/// that fit its 32-bit indices.
bool takes(const abi::Layout& stack);

/// Starts `out = a @ b` on the device of `out`, for stacks of rank 3 that are not empty. `out` has rows
/// without gaps, and overlaps neither operand. Throws OutOfMemory, or DeviceUnable if CLBlast cannot work
/// there.
void multiply(const Array& a, const Array& b, const Array& out);

}  // namespace pyker::runtime::opencl::clblast
