#pragma once

#include "python/native/reflect/value.h"
#include "runtime/launch/launchable.h"

namespace pyker::python {

/// Fills the gap for the log, if there is one, with an array that has its layout.
void stand_in_for_log(const abi::Log& log, Values& arguments);

/// The fields of pyker._kernel.explain.Preview. `reason` completes "it runs there because ...".
nb::dict describe_preview(runtime::Preview preview, const abi::Signature& signature, runtime::WorkSizes bound,
                          std::string_view reason);

}  // namespace pyker::python
