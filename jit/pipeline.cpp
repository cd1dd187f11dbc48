#include "jit/pipeline.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "ir/analysis/usage.h"
#include "ir/passes/end_with_barrier.h"
#include "ir/passes/hide_negations.h"
#include "ir/passes/hoist_loads.h"
#include "ir/passes/hoist_to_host.h"
#include "ir/passes/inline_calls.h"
#include "ir/passes/lower_arithmetic.h"
#include "ir/passes/lower_checks.h"
#include "ir/passes/lower_halves.h"
#include "ir/passes/narrow_floats.h"
#include "ir/passes/narrow_indices.h"
#include "ir/passes/place_private_arrays.h"
#include "ir/passes/raise_to_parallel.h"
#include "ir/passes/remove_dead_code.h"
#include "ir/passes/schedule.h"
#include "ir/passes/serialise_groups.h"
#include "ir/passes/simplify_by_ranges.h"
#include "ir/passes/specialise_layout.h"
#include "ir/passes/split_into_parts.h"
#include "ir/passes/tidy.h"
#include "ir/passes/vectorise.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "jit/decisions.h"

namespace pyker::jit {
namespace {

#ifdef NDEBUG
constexpr bool kIsDebugBuild = false;
#else
constexpr bool kIsDebugBuild = true;
#endif

template <typename Pass, typename... Arguments>
void run(const char* name, Pass&& pass, ir::Module& module, Arguments&&... arguments) {
  static const bool verifies = kIsDebugBuild || std::getenv("PYKER_VERIFY") != nullptr;
  static const bool dumps = std::getenv("PYKER_DUMP_IR") != nullptr;
  const auto start = std::chrono::steady_clock::now();
  pass(module, std::forward<Arguments>(arguments)...);
  if (dumps) {
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    std::fputs(
        fmt::format("# after {} ({:.3f} ms)\n{}\n", name, taken.count(), ir::to_string(module)).c_str(),
        stderr);
  }
  if (verifies) ir::verify(module, name);
}

ir::Lanes lanes_for(const Tuning& tuning) {
  static const std::string_view wish =
      std::getenv("PYKER_LANES") != nullptr ? std::getenv("PYKER_LANES") : "";
  if (tuning.target != abi::Target::Cpu || wish == "never") return ir::Lanes::Never;
  return wish == "always" ? ir::Lanes::WhereTheyFit : ir::Lanes::WhereTheyPay;
}

void tune(ir::Module& module, const Tuning& tuning, ir::Assumptions& assumptions,
          std::vector<std::string>& decisions) {
  const bool regroups = !tuning.keeps_work_sizes;
  // PoCL gets some barriers under conditions wrong, and runs all of them slowly.
  const bool serialises = tuning.target == abi::Target::Cpu && ir::has_barrier(module);
  const bool keeps_barriers = !serialises && ir::reaches(module, module.body, ir::is_barrier_or_fence);
  run("specialise_layout", ir::specialise_layout, module, tuning.launch_rank, keeps_barriers, assumptions);
  // After the strides are known, since they decide the order of the axes.
  if (regroups) run("raise_to_parallel", ir::raise_to_parallel, module, tuning.launch_rank, assumptions);
  run("simplify_by_ranges", ir::simplify_by_ranges, module, assumptions);
  if (regroups) run("peel_interior", ir::peel_interior, module, assumptions);
  run("remove_dead_code", ir::remove_dead_code, module);
  // Before the schedule, whose loops say less about the indices than the Parallel loop does.
  if (assumptions.available()) run("narrow_indices", ir::narrow_indices, module, assumptions);
  decisions = describe_tuning(module);
  if (serialises) {
    run("serialise_groups", ir::serialise_groups, module, tuning.launch_rank, assumptions);
    run("schedule", ir::schedule_for_cpu, module, assumptions, ir::Lanes::Never);
    decisions.insert(decisions.begin(),
                     "One thread runs a whole group, as a loop over its items between barriers.");
  }
  if (!regroups) return;
  if (lanes_for(tuning) != ir::Lanes::Never) run("hoist_loads", ir::hoist_loads, module);
  const auto schedule = [&](ir::Module& same) {
    decisions.insert(decisions.begin(), tuning.target == abi::Target::Gpu
                                            ? ir::schedule_for_gpu(same, assumptions)
                                            : ir::schedule_for_cpu(same, assumptions, lanes_for(tuning)));
  };
  run("schedule", schedule, module);
}

}  // namespace

void prepare(ir::Module& module) {
  run(
      "the frontend", [](ir::Module&) {}, module);
  run("inline_marked_calls", ir::inline_marked_calls, module);
  run("remove_dead_code", ir::remove_dead_code, module);
  run("lower_halves", ir::lower_halves, module);
  run("narrow_floats", ir::narrow_floats, module);
}

std::vector<std::string> finish(ir::Module& module, const Tuning& tuning, const frontend::Options& options,
                                ir::Assumptions& assumptions) {
  // Reductions need a schedule, so their plain translation is a CPU's with nothing assumed.
  const bool is_tuned = tuning.target != abi::Target::Any || !module.reductions.empty();
  std::vector<std::string> decisions;
  // The plain entry point keeps the user's functions, unless its group must be able to leave together.
  if (!module.functions.empty() && (is_tuned || ir::reaches(module, module.body, ir::is_barrier_or_fence))) {
    run("inline_calls", ir::inline_calls, module);
    run("narrow_floats", ir::narrow_floats, module);
  }
  if (is_tuned) {
    tune(module, tuning, assumptions, decisions);
  } else {
    run("simplify_by_ranges", ir::simplify_by_ranges, module, assumptions);
  }
  run("remove_dead_code", ir::remove_dead_code, module);
  const bool may_gather = is_tuned && module.is_loop;
  if (may_gather) {
    // First, so that an item which fails still comes to the barriers at the end of its part.
    run("lower_checks", ir::lower_checks, module);
    const auto split = [&](ir::Module& same) {
      if (std::string done = ir::split_into_parts(same, tuning.target, assumptions); !done.empty())
        decisions.insert(decisions.begin() + 1, std::move(done));
    };
    run("split_into_parts", split, module);
  }
  run("place_private_arrays", ir::place_private_arrays, module, tuning.target, assumptions);
  if (tuning.target == abi::Target::Gpu) run("hide_negations", ir::hide_negations, module);
  // Before the lowerings, whose results the host could not work out.
  run("hoist_to_host", ir::hoist_to_host, module, is_tuned ? ir::Hoist::Everything : ir::Hoist::Floats);
  if (std::string doubles = describe_doubles(module); !doubles.empty())
    decisions.push_back(std::move(doubles));
  if (!may_gather) run("lower_checks", ir::lower_checks, module);
  run("end_with_barrier", ir::end_with_barrier, module);
  run(
      "lower_arithmetic", [&](ir::Module& same) { ir::lower_arithmetic(same, options.fastmath.native); },
      module);
  run("tidy", ir::tidy, module);
  run("vectorise", ir::vectorise, module, lanes_for(tuning) == ir::Lanes::WhereTheyFit);
  return decisions;
}

}  // namespace pyker::jit
