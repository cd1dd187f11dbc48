// A kernel that is tuned just in time, for the launches that it meets.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "jit/compiler.h"
#include "jit/launchable.h"

namespace pyker::jit {

class RaceGuard;

class TunedKernel final : public Launchable {
 public:
  /// Unless it `specialises`, one variant serves all launches.
  explicit TunedKernel(TypedKernel kernel, bool specialises = true);
  ~TunedKernel() override;

  const std::string& name() const override { return kernel_.name(); }
  const abi::Signature& signature() const override { return kernel_.signature(); }

 private:
  Implementation& choose(Implementations& known, abi::Target target, const abi::LaunchFacts& facts) override;
  Launchable& form_for(const abi::LaunchFacts& facts) override;

  TypedKernel kernel_;
  bool specialises_;
  /// Null if races are no concern.
  std::unique_ptr<RaceGuard> guard_;
  std::mutex forms_mutex_;
  /// By the buffers whose updates they make atomic.
  std::map<std::set<int>, std::unique_ptr<TunedKernel>> forms_;
};

}  // namespace pyker::jit
