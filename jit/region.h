// A parallel loop for one combination of argument types. Threads may share it.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "compiler/region_analysis.h"
#include "frontend/region/lower_region.h"
#include "jit/inspector.h"
#include "jit/tuned_kernel.h"

namespace pyker::jit {

class Region {
 public:
  /// A kernel for the loop, and all that goes with it.
  struct Form {
    Form(const frontend::Nest& nest, compiler::Strategy chosen, const frontend::Options& options);

    compiler::Strategy strategy;
    /// The number of the caller's arguments that it takes. Its own arrays follow them.
    std::size_t given;
    /// Each of these is followed by one that says which iteration has stored to each element.
    std::vector<int> instrumented_arguments;
    /// Of the array of partial results; 0 if there is none.
    int rows = 0;
    std::string results;
    std::shared_ptr<TunedKernel> kernel;
    std::shared_ptr<TunedKernel> combiner;
    /// If there is an inspector, one of the other two may run in the place of `kernel`.
    std::shared_ptr<Inspector> inspector;
    std::shared_ptr<TunedKernel> keeping_last_stores;
    std::shared_ptr<TunedKernel> in_order;
  };

  struct Plan {
    std::shared_ptr<const compiler::DependenceResult> dependences;
    std::shared_ptr<Form> form;
    runtime::WorkSizes sizes;
  };

  using Totals = SmallVector<std::int64_t, 8>;

  struct Outcome {
    /// If it is the host, nothing has run.
    const runtime::Device* device = nullptr;
    /// The combined column of the partial results, if there are any.
    Totals totals;
  };

  Region(std::vector<frontend::Nest> nests, const frontend::Options& options);

  /// The place of the log among the arguments, or -1. It is there even for a form that has no use for it.
  int log_argument() const;

  /// `counts` are the lengths of the loop's own axes, none of them 0. Throws frontend::CompileError for a
  /// race.
  Plan plan(std::span<const runtime::LaunchArgument> arguments, const runtime::Extents& counts);

  /// What runs in the place of `parallel` if a product of floats needs the iterations' order, if any.
  std::optional<Plan> serial_plan(const Plan& parallel, const runtime::Extents& counts);

  /// Runs the loop. It waits if there are totals, and for an inspector.
  static Outcome run(const Plan& plan, std::span<const runtime::LaunchArgument> arguments,
                     const runtime::DeviceList& devices, std::string_view subject);
  static runtime::Preview preview(const Plan& plan, std::span<const runtime::LaunchArgument> arguments,
                                  const runtime::DeviceList& devices);

 private:
  std::shared_ptr<Form> form_for(const compiler::Strategy& strategy);

  std::optional<frontend::Nest> serial_nest_;
  std::vector<frontend::Nest> nests_;
  frontend::Options options_;
  compiler::RegionAnalysis analysis_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Form>> forms_;
  std::shared_ptr<Form> serial_form_;
  /// The most recent first.
  std::list<Plan> plans_;
};

}  // namespace pyker::jit
