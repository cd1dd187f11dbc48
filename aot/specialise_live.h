// Compiles a kernel or a whole function from live objects.
#pragma once

#include "abi/packaged_program.h"
#include "aot/live_file.h"

namespace pyker::aot {

struct ProgramKernel {
  std::string name;
  compiler::TypedKernel kernel;
  int rank = 1;
};

struct SpecialisedProgram {
  Launcher launcher;
  /// Those of all its specialisations, which share one file.
  std::vector<ProgramKernel> kernels;
  /// The specialisations that C can run, and why it cannot run the others.
  abi::PackagedProgram for_c;
  std::vector<frontend::Diagnostic> obstacles_for_c;
  bool took_default_dtypes = false;
};

/// One for each form that the launcher tells apart. Errors go to `report`.
std::vector<SpecialisedKernel> specialise_live_kernel(const LiveDefinition& live, const TypeFlags& flags,
                                                      Report& report);

/// It has no signatures if its parameters' types are unknown, which `report` notes. Errors go there too.
SpecialisedProgram specialise_program(const LiveDefinition& live, const TypeFlags& flags, Report& report);

}  // namespace pyker::aot
