// A kernel that is tuned just in time, for the launches that it meets.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "compiler/typed_kernel.h"
#include "runtime/launch/launchable.h"

namespace pyker::compiler {
class RaceGuard;
}

namespace pyker::jit {

class TunedKernel final : public runtime::Launchable {
 public:
  /// Unless it `specialises`, one variant serves all launches.
  explicit TunedKernel(compiler::TypedKernel kernel, bool specialises = true);
  TunedKernel(ir::Module module, const frontend::Options& options, bool specialises = true);
  ~TunedKernel() override;

  const std::string& name() const override { return kernel_.name(); }
  const abi::Signature& signature() const override { return kernel_.signature(); }

 private:
  runtime::Implementation& choose(Implementations& known, const runtime::Device& device,
                                  const abi::LaunchFacts& facts) override;
  runtime::Launchable& form_for(const abi::LaunchFacts& facts) override;

  compiler::TypedKernel kernel_;
  bool specialises_;
  /// Null if races are no concern.
  std::unique_ptr<compiler::RaceGuard> guard_;
  std::mutex forms_mutex_;
  /// By the buffers whose updates they make atomic.
  std::map<std::set<int>, std::unique_ptr<TunedKernel>> forms_;
};

}  // namespace pyker::jit
