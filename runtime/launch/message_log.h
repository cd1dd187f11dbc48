// Gives a launch the log through which it prints and returns.
#pragma once

#include <functional>
#include <span>

#include "runtime/launch.h"
#include "runtime/log_decoder.h"

namespace pyker::runtime {

bool prints(const abi::Log& log);

/// Calls `launch`. If the kernel has a log, that fills its place among the `arguments`, and goes to `read`
/// afterwards, even if a kernel that prints has raised. A launch that prints more than its log holds is
/// undone, and run again with a longer log; if lines are missing after all, that is a KernelError.
/// `arguments` may lack those of the signature's last ones that `launch` makes anew.
void launch_with_log(const abi::Signature& signature, std::span<LaunchArgument> arguments,
                     const std::function<void()>& launch, const std::function<void(LogWords)>& read);

}  // namespace pyker::runtime
