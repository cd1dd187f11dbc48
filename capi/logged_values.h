// What a kernel printed or a task returned, for a caller that has no Python.
#pragma once

#include <string>
#include <vector>

#include "pyker.h"
#include "runtime/log_decoder.h"

namespace pyker::capi {

/// Python's `str`, for a value that abi::unprintable_part accepts.
std::string text_of(const runtime::LoggedValue& value);

/// The numbers of a value that abi::flatten_results accepts.
std::vector<pyker_value> numbers_in(const runtime::LoggedValue& value);

}  // namespace pyker::capi
