// A kernel that is tuned just in time, for the launches that it meets.
#pragma once

#include <utility>

#include "jit/compiler.h"
#include "jit/launchable.h"

namespace pyker::jit {

class TunedKernel final : public Launchable {
 public:
  /// Unless it `specialises`, one variant serves all launches.
  explicit TunedKernel(TypedKernel kernel, bool specialises = true)
      : kernel_(std::move(kernel)), specialises_(specialises) {}

  const std::string& name() const override { return kernel_.name(); }
  const abi::Signature& signature() const override { return kernel_.signature(); }

 private:
  Implementation& choose(Implementations& known, abi::Target target, const abi::LaunchFacts& facts) override;

  TypedKernel kernel_;
  bool specialises_;
};

}  // namespace pyker::jit
