// Takes a parallel loop through the frontend and the analysis, once for each dtype.
#pragma once

#include "aot/source/parallel_loops.h"
#include "aot/specialise.h"

namespace pyker::aot {

/// The result has no versions if the loop is left out. Its launcher has only a name.
SpecialisedKernel specialise_loop(FileEnvironment& environment, const LoopDefinition& loop,
                                  const TypeFlags& flags, Report& report);

}  // namespace pyker::aot
