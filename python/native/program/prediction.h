// Answers a whole function's questions about its call, and about the library's functions that it calls.
#pragma once

#include <memory>

#include "frontend/program/lower_program.h"
#include "python/native/reflect/live_environment.h"
#include "runtime/launch/placed_arguments.h"

namespace pyker::python {

/// It learns a result's type by calling NumPy on made-up operands. The call's own result is checked against
/// it.
class LivePrograms final : public frontend::ProgramEnvironment {
 public:
  explicit LivePrograms(LiveEnvironment& environment, bool is_made_up = false)
      : environment_(environment), is_made_up_(is_made_up) {
    environment.serve_program();
  }

  const abi::LaunchFacts& facts() override;
  bool is_made_up() const override { return is_made_up_; }
  std::optional<std::string> predict(abi::HostCall& call, const std::vector<frontend::SampleWord>& words,
                                     bool with_odd_cases) override;
  void let_list_change(int handle) override { environment_.let_list_change(handle); }
  std::vector<abi::ValueForm> items_of_list(int handle) override;

 private:
  LiveEnvironment& environment_;
  bool is_made_up_;
  std::unique_ptr<LaunchArguments> arguments_;
  std::unique_ptr<runtime::PlacedArguments> placed_;
  abi::LaunchFacts facts_;
};

}  // namespace pyker::python
