// What the array core needs from the program that it runs in, which sets these before any use.
#pragma once

#include "array/fusion.h"

namespace pyker::array {

/// Evaluates the program, with no kernel, into `out`, which has its shape. No input is lazy.
inline void (*evaluate_on_host)(const Program& program, const Array& out) = nullptr;
/// Told where each program runs.
inline void (*note_device)(const runtime::Device& device) = nullptr;

}  // namespace pyker::array
