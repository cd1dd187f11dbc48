#pragma once

#include "abi/pass_settings.h"

namespace pyker::runtime {

/// From PYKER_VERIFY, PYKER_DUMP_IR, PYKER_TUNE, PYKER_SKIP, PYKER_LANES and PYKER_WIDTH, which are read
/// once. Throws std::invalid_argument for a bad value.
const abi::PassSettings& pass_settings();

}  // namespace pyker::runtime
