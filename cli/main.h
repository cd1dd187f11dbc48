// The `pyker` command.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "aot/source_decoder.h"

namespace pyker::cli {

/// In place of an exit status. That command runs kernels, so it is written in Python.
inline constexpr int kWantsDoctor = -1;

/// Runs the command with `arguments`, which do not include the program's name. Returns the exit status:
/// 0, 1 for errors in the input, or 2 for a wrong call.
int run(const std::vector<std::string>& arguments, const aot::SourceDecoder& decode, std::ostream& out,
        std::ostream& err, const aot::LiveLoader& load = {});

}  // namespace pyker::cli
