// Gives `pyker compile` the live objects that pyker._compile makes.
#pragma once

#include "aot/source_decoder.h"

namespace pyker::python {

/// An aot::LiveLoader.
std::shared_ptr<aot::LiveFile> load_live_file(const aot::LiveRequest& request);

}  // namespace pyker::python
