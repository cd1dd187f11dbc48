// Fourier transforms along one axis, by VkFFT's kernels.
#pragma once

#include "runtime/array.h"
#include "runtime/opencl/libraries/fft_recipe.h"

namespace pyker::runtime::opencl {

/// The arrays are C-contiguous from the start of their storages, and not empty. `target` is on an OpenCL
/// device, and may be `source` itself. One of them may be real: the other then has half of the spectrum,
/// and is the source only of an inverse, which may overwrite it.
///
/// Does not wait. Gives false, having written nothing, if VkFFT has no sound way to do it.
bool transform(const Array& source, const Array& target, int axis, bool is_inverse, bool divides_by_length);

}  // namespace pyker::runtime::opencl
