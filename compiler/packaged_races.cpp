#include "compiler/packaged_races.h"

#include <algorithm>

#include "compiler/kernel_races.h"
#include "compiler/race_errors.h"
#include "compiler/typical_launch.h"
#include "ir/analysis/usage.h"

namespace pyker::compiler {
namespace {

using Ints = TypicalLaunch::Ints;

constexpr std::int64_t kShortSide = 8;

/// Puts the bound sizes in the place of the made-up ones. Returns whether they make a launch.
bool bind_sizes(const abi::Specialisation& description, abi::LaunchFacts& facts) {
  const auto bind = [&](auto& sizes, const std::vector<abi::Formula>& formulas, std::int64_t least) {
    for (std::size_t axis = 0; axis < formulas.size(); ++axis)
      sizes[axis] = abi::evaluate(formulas[axis], facts).as_integer();
    return std::ranges::all_of(sizes,
                               [&](std::int64_t size) { return size >= least && size < abi::kSizeLimit; });
  };
  return bind(facts.global_size, description.global_work_size, 1) &&
         bind(facts.local_size, description.local_work_size, 1) &&
         bind(facts.global_offset, description.global_work_offset, 0);
}

class LaunchSampler {
 public:
  LaunchSampler(const TypedKernel& kernel, const abi::Specialisation& description)
      : races(kernel),
        signature_(kernel.signature()),
        description_(description),
        rank_(description.global_work_size.empty() ? ir::axes_read(kernel.module())
                                                   : static_cast<int>(description.global_work_size.size())) {}

  std::set<int> shared_in_any_launch() const {
    TypicalLaunch launch(signature_, rank_, Ints::Small);
    // A bound size that is 1 here, and not always, would hide the other work-items.
    const auto made_up = launch.facts;
    if (!bind_sizes(description_, launch.facts)) launch.facts = made_up;
    for (int axis = 0; axis < rank_; ++axis) {
      const auto& bound = description_.global_work_size;
      if (bound.empty() || bound[axis].kind != abi::Formula::Kind::Constant)
        launch.facts.global_size[axis] = made_up.global_size[axis];
    }
    return races.find(launch.facts, ir::Numbers::Symbolic).shared;
  }

  /// One that every made-up launch has, if the argument `second` is given the array of `first`.
  std::optional<ir::Race> find_race(int first = 0, int second = 0) const {
    std::optional<ir::Race> race;
    for (const std::int64_t side : {std::int64_t{0}, kShortSide}) {
      for (const Ints ints : {Ints::Sizes, Ints::Small}) {
        TypicalLaunch launch(signature_, rank_, ints, side);
        if (first != second) launch.facts.arguments[second] = launch.facts.arguments[first];
        race = bind_sizes(description_, launch.facts) ? races.find(launch.facts, ir::Numbers::Exact).race
                                                      : std::nullopt;
        if (!race) return race;
      }
    }
    return race;
  }

  const KernelRaces races;

 private:
  const abi::Signature& signature_;
  const abi::Specialisation& description_;
  int rank_;
};

}  // namespace

TypedKernel guard_against_races(const TypedKernel& kernel, abi::Specialisation& description) {
  if (!KernelRaces::concern(kernel)) return kernel;
  const LaunchSampler sampler(kernel, description);
  if (const auto race = sampler.find_race()) refuse_race_of_items(sampler.races.analysed(), *race);
  const abi::Signature& signature = kernel.signature();
  const int count =
      signature.log.argument >= 0 ? signature.log.argument : static_cast<int>(signature.arguments.size());
  for (int second = 0; second < count; ++second) {
    for (int first = 0; first < second; ++first) {
      const abi::Argument& one = signature.arguments[first];
      const abi::Argument& other = signature.arguments[second];
      if (one.type == other.type && (one.written || other.written) && sampler.find_race(first, second))
        description.distinct_arrays.push_back({first, second});
    }
  }
  const std::set<int> shared = sampler.shared_in_any_launch();
  return shared.empty() ? kernel : sampler.races.with_atomic_updates(shared);
}

}  // namespace pyker::compiler
