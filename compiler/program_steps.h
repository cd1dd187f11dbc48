// The host's part of a whole function, as the steps that a package stores.
#pragma once

#include "abi/packaged_program.h"
#include "ir/passes/program/kernels/device.h"

namespace pyker::compiler {

/// `host` and `device` are from TypedProgram::for_package, and `kernel_names` has one for each kernel. Throws
/// frontend::CompileError for what only Python can do.
abi::ProgramSpecialisation steps_of(const ir::Module& host, const ir::DeviceProgram& device,
                                    const std::vector<std::string>& kernel_names);

}  // namespace pyker::compiler
