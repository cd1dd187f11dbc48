// The comment that tells any OpenCL host how to call a plain entry point.
#pragma once

#include <string>
#include <vector>

#include "abi/manifest.h"
#include "ir/module.h"

namespace pyker::compiler {

/// Its paragraphs. Formulas are Python expressions of the entry point's parameters.
std::vector<std::string> describe_call(const abi::EntryPoint& entry, const abi::Specialisation& description,
                                       const ir::Module& module, bool is_step);

}  // namespace pyker::compiler
