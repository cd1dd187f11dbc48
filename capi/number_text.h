// Numbers, as Python and NumPy word them.
#pragma once

#include <string>

#include "abi/scalar.h"

namespace pyker::capi {

/// `str(number)`, for any dtype but float16.
std::string text_of(abi::Scalar number);

/// `format(number, specification)`, for one that abi::unprintable_part accepts.
std::string format_number(abi::Scalar number, const std::string& specification);

}  // namespace pyker::capi
