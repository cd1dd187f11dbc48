// A whole function for one combination of argument types, built for each device that it meets. Threads may
// share it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "compiler/program.h"
#include "jit/tuned_kernel.h"

namespace pyker::jit {

class Program {
 public:
  /// A Share: what the runtime needs for it, and what it has learnt.
  struct Shared {
    abi::SharedKernel kernel;
    std::atomic<float> group_seconds{0};
  };

  /// For the native device, or for one kind of OpenCL device.
  struct Form {
    compiler::CompiledProgram compiled;
    /// By the number of a call. Most are null.
    std::vector<std::unique_ptr<Shared>> shared;
    /// By the index of a Launch.
    std::vector<std::unique_ptr<TunedKernel>> kernels;
    bool calls_library = false;
    /// Null until the first call.
    std::shared_ptr<const runtime::KernelFunction> host_code;
  };

  explicit Program(compiler::TypedProgram typed) : typed_(std::move(typed)) {}

  const compiler::TypedProgram& typed() const { return typed_; }
  /// Builds nothing.
  Form& form_for(const runtime::Device& device);
  /// The same, with its host code built.
  const Form& built_for(const runtime::Device& device);
  /// The OpenCL C of its kernels, in the forms that serve any launch.
  std::string source_for(const runtime::Device& device) const;

 private:
  compiler::TypedProgram typed_;
  std::mutex mutex_;
  /// The native device has no traits.
  std::map<std::optional<ir::DeviceTraits>, Form> forms_;
};

}  // namespace pyker::jit
