// A compiled package in memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "abi/log_sites.h"
#include "abi/packaged_program.h"
#include "pyker.h"
#include "runtime/launch/packaged_kernel.h"

namespace pyker::capi {

/// What one specialisation may print and return.
struct Messages {
  std::vector<abi::LogSite> sites;
  std::string unprintable_part;
  abi::FlatResults results;
};

struct LoadedKernel {
  std::unique_ptr<runtime::PackagedKernel> launcher;
  /// One for each specialisation.
  std::vector<Messages> messages;
};

}  // namespace pyker::capi

struct pyker_package {
  std::map<std::string, pyker::capi::LoadedKernel, std::less<>> kernels;
  std::vector<pyker::abi::PackagedProgram> programs;
};
