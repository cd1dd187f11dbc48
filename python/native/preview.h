#pragma once

#include "jit/launchable.h"
#include "python/native/bridge.h"

namespace pyker::python {

/// The fields of pyker._kernel.explain.Preview. `reason` completes "it runs there because ...".
nb::dict describe_preview(jit::Preview preview, const abi::Signature& signature, runtime::WorkSizes bound,
                          std::string_view reason);

}  // namespace pyker::python
