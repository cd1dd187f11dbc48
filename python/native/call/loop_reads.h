// What a parallel loop reads from Python's objects in one call, for pyker._offload.attributes to judge.
#pragma once

#include "python/native/reflect/trace.h"

namespace pyker::python {

/// The steps of a trace that holds for the call. Each is the kind of its route, the step that it starts from,
/// a name or a parameter's number, and the object that it reaches.
nb::list routes_taken(const Trace& trace, nb::handle function, const nb::tuple& parameters);

}  // namespace pyker::python
