#pragma once

#include "python/native/bridge.h"
#include "runtime/launch/launchable.h"

namespace pyker::python {

/// The fields of pyker._kernel.explain.Preview. `reason` completes "it runs there because ...".
nb::dict describe_preview(runtime::Preview preview, const abi::Signature& signature, runtime::WorkSizes bound,
                          std::string_view reason);

}  // namespace pyker::python
