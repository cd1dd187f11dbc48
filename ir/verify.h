#pragma once

#include <string_view>

#include "ir/module.h"

namespace pyker::ir {

/// Throws InternalError, naming `stage`, if the module breaks a rule of stmt.h or module.h. The rules of
/// expressions are kept by their factories.
void verify(const Module& module, std::string_view stage);

}  // namespace pyker::ir
