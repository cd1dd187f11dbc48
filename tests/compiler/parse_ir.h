// Reads the text that ir/print.h writes, so that the tests of passes can state their input. It has no
// vectors.
#pragma once

#include <string>

#include "ir/module.h"

namespace pyker::ir {

/// Throws std::invalid_argument. A whole number takes the type of what it meets. The argument `parts` takes a
/// loop's partial results.
Module parse_module(const std::string& text);

}  // namespace pyker::ir
